apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-server-files"
data:
  started.sh: {{file "started.sh"}}
  <<: {{merge (glob "shared/*") (ternary (eq params.SERVER "karapace") (glob "karapace/*") (glob "confluent/*"))}}
