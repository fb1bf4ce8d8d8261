auto.create.topics.enable=false
default.replication.factor={{params.REPLICATION_FACTOR}}
offsets.topic.replication.factor={{params.REPLICATION_FACTOR}}
transaction.state.log.replication.factor={{params.REPLICATION_FACTOR}}
share.coordinator.state.topic.replication.factor={{params.REPLICATION_FACTOR}}
{{#with (ternary (ge params.REPLICATION_FACTOR 3) 2 1) as |inSync|}}
transaction.state.log.min.isr={{inSync}}
share.coordinator.state.topic.min.isr={{inSync}}
{{/with}}
{{#each params.SERVER_CONFIG as |value key|}}
{{key}}={{value}}
{{/each}}
