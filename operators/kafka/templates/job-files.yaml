# No server reads this, so it can hold settings that are yet to be tried.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  server.properties: |
    {{> settings}}
  certificates.awk: {{file "certificates.awk"}}
  certificates.sh: {{file "certificates.sh"}}
  client.sh: {{file "client.sh"}}
  common.sh: {{file "common.sh"}}
  log4j2.properties: {{file "log4j2.properties"}}
  partitions.awk: {{file "partitions.awk"}}
  start.sh: {{file "start.sh"}}
  topics.sh: {{file "topics.sh"}}
  try-settings.sh: {{file "try-settings.sh"}}
  users.sh: {{file "users.sh"}}
  validation.sh: {{file "validation.sh"}}
