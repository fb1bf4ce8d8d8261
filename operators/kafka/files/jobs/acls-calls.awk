# Turns the rows that acls.sh describes into options for kafka-acls.sh, a line for each call. Each call starts a JVM,
# so a user's resources that get the same operations share one.

BEGIN { FS = "\t" }

{
  permission = tolower($1)
  type = $5 == "USER" ? "user-principal" : tolower($5)
  gsub(/_/, "-", type)
  key = "--" permission "-principal=" $2 "\t--" permission "-host=" $3 "\t--resource-pattern-type=" $4
  resource = key SUBSEP "\t--" type ($5 == "CLUSTER" ? "" : "=" $6)
  operations[resource] = operations[resource] "\t--operation=" $7
}

END {
  for (resource in operations) {
    split(resource, parts, SUBSEP)
    call = parts[1] operations[resource]
    resources[call] = resources[call] parts[2]
  }
  for (call in resources) print call resources[call]
}
