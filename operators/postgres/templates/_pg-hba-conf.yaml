local all all trust
local replication all trust
hostssl all,replication kplan_server all cert
{{#each params.HBA_RULES}}
{{this}}
{{/each}}
hostssl all all all scram-sha-256
hostssl replication postgres all scram-sha-256
