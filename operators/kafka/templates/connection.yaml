apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-connection"
data:
  bootstrap.servers: "{{variables.bootstrap}}:9092"
  external.bootstrap.servers: "{{#if params.EXTERNAL_HOST}}{{first variables.externalHosts}}:{{default params.EXTERNAL_NODE_PORT 9094}}{{/if}}"
  security.protocol: {{variables.clientProtocol}}
  sasl.mechanism: {{ternary params.USERS_SECRET "SCRAM-SHA-512" ""}}
  authentication: {{params.AUTHENTICATION}}
  tls-secret: {{ternary variables.tls variables.caSecret ""}}
  users-secret: "{{params.USERS_SECRET}}"
  replication-factor: "{{params.REPLICATION_FACTOR}}"
