auto.create.topics.enable=false
default.replication.factor={{params.REPLICATION_FACTOR}}
offsets.topic.replication.factor={{params.REPLICATION_FACTOR}}
transaction.state.log.replication.factor={{params.REPLICATION_FACTOR}}
share.coordinator.state.topic.replication.factor={{params.REPLICATION_FACTOR}}
{{#with (ternary (ge params.REPLICATION_FACTOR 3) 2 1) as |inSync|}}
transaction.state.log.min.isr={{inSync}}
share.coordinator.state.topic.min.isr={{inSync}}
{{/with}}
{{#if (ne variables.authorizer "other")}}
{{! It runs even without ACLS, because ACLs cannot be written before it does. Where it allows, acls.sh closes the cluster. }}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found={{eq variables.authorizer "allows"}}
{{/if}}
{{#if params.USERS_SECRET}}
{{! Otherwise a removed user would keep its open connections for ever. }}
{{#each (list "client" "external") as |listener|}}
listener.name.{{listener}}.scram-sha-512.connections.max.reauth.ms={{default params.SERVER_CONFIG.[connections.max.reauth.ms] 600000}}
{{/each}}
{{/if}}
{{#each params.SERVER_CONFIG as |value key|}}
{{key}}={{value}}
{{/each}}
