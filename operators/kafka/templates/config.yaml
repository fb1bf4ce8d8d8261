# A change here rolls the servers, so nothing here may depend on BROKERS or TOPICS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  # start.sh adds the node's identity, listeners and security. Of two equal keys, the later counts.
  server.properties: |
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
  behind.awk: {{file "behind.awk"}}
  columns.awk: {{file "columns.awk"}}
  common.sh: {{file "common.sh"}}
  features.sh: {{file "features.sh"}}
  gate.sh: {{file "gate.sh"}}
  is-active-controller.sh: {{file "is-active-controller.sh"}}
  log4j2.properties: {{file "log4j2.properties"}}
  min-in-sync.sh: {{file "min-in-sync.sh"}}
  move.sh: {{file "move.sh"}}
  needed.awk: {{file "needed.awk"}}
  partitions.awk: {{file "partitions.awk"}}
  place.awk: {{file "place.awk"}}
  quorum.awk: {{file "quorum.awk"}}
  start.sh: {{file "start.sh"}}
  topics.sh: {{file "topics.sh"}}
  unregister.sh: {{file "unregister.sh"}}
  users.sh: {{file "users.sh"}}
  validation.sh: {{file "validation.sh"}}
