{{> config name="server"}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-server-scripts"
data: {{glob "server/*"}}
