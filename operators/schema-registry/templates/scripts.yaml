apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-scripts"
data:
  kafka.sh: {{file "kafka.sh"}}
  topic.sh: {{file "topic.sh"}}
  api.sh: {{file "api.sh"}}
  {{#if (eq params.SERVER "karapace")}}
  start.sh: {{file "start-karapace.sh"}}
  {{else}}
  start.sh: {{file "start-confluent.sh"}}
  log4j2.properties: {{file "log4j2.properties"}}
  {{/if}}
