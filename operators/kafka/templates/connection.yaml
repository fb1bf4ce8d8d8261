apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-connection"
data:
  bootstrap.servers: "{{instance.name}}-bootstrap.{{instance.namespace}}.svc:9092"
  security.protocol: {{> client-protocol}}
  sasl.mechanism: {{ternary params.USERS_SECRET "SCRAM-SHA-512" ""}}
  authentication: {{params.AUTHENTICATION}}
  tls-secret: "{{params.TLS_SECRET}}"
  users-secret: "{{params.USERS_SECRET}}"
  replication-factor: "{{params.REPLICATION_FACTOR}}"
