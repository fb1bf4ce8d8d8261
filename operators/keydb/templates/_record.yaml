apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-record"
data:
  record: "{{record}}"
