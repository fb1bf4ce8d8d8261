# Turns lines of "type name operations user" into the rows that acls.sh describes. A name that ends in * is a prefix.

BEGIN {
  OFS = "\t"
  type["topics"] = "TOPIC"; type["groups"] = "GROUP"; type["transactionalIds"] = "TRANSACTIONAL_ID"
  type["cluster"] = "CLUSTER"; type["delegationTokens"] = "DELEGATION_TOKEN"; type["users"] = "USER"
}

NF > 0 {
  user = substr($0, length($1 $2 $3) + 4)
  name = $2
  pattern = name != "*" && sub(/[*]$/, "", name) ? "PREFIXED" : "LITERAL"
  for (i = split(toupper($3), operations, ","); i > 0; i--)
    print "ALLOW", "User:" user, "*", pattern, type[$1], name, operations[i]
}
