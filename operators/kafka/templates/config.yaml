# A change here rolls the servers, so nothing here may depend on BROKERS or TOPICS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  # start.sh adds the node's identity, listeners and security. Of two equal keys, the later counts.
  server.properties: |
    {{> settings}}
  behind.awk: {{file "behind.awk"}}
  certificates-in-use.sh: {{file "certificates-in-use.sh"}}
  client.sh: {{file "client.sh"}}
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
  ready.sh: {{file "ready.sh"}}
  start.sh: {{file "start.sh"}}
  unregister.sh: {{file "unregister.sh"}}
  users.sh: {{file "users.sh"}}
