apiVersion: v1
kind: ConfigMap
metadata:
  name: {{instance.name}}
data:
  memory: "{{params.MEMORY_MB}}mb"
