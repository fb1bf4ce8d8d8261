# Turns `kafka-acls.sh --list` into the rows that acls.sh describes. It fails on an entry that it cannot read.

function between(from, to) { return substr($0, index($0, from) + length(from), index($0, to) - index($0, from) - length(from)) }

BEGIN { OFS = "\t" }

/^Current ACLs for resource .ResourcePattern[(]resourceType=[A-Z_]+, name=.*, patternType=[A-Z]+[)].: *$/ {
  type = between("resourceType=", ", name=")
  name = between(", name=", ", patternType=")
  pattern = $0 ~ /PREFIXED[)].: *$/ ? "PREFIXED" : "LITERAL"
  next
}

type != "" && /^ *\t[(]principal=.*, host=.*, operation=[A-Z_]+, permissionType=(ALLOW|DENY)[)] *$/ {
  operation = between(", operation=", ", permissionType=")
  # The tool prints DESCRIBE_CONFIGS, but does not accept it.
  gsub(/_/, "", operation)
  print ($0 ~ /DENY[)] *$/ ? "DENY" : "ALLOW"), between("(principal=", ", host="), between(", host=", ", operation="),
    pattern, type, name, operation
  next
}

/ResourcePattern|principal=/ { exit 1 }
