apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-client"
data:
  host: {{base64 (concat instance.name "." instance.namespace ".svc." platform.clusterDomain)}}
  port: {{base64 "6379"}}
  password: {{base64 params.PASSWORD}}
