# No server reads this, so a change restarts none, and it can hold settings that are yet to be tried.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  server.properties: |
    {{> settings}}
  <<: {{merge (glob "server/*") (glob "jobs/*")}}
