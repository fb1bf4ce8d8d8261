apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-internal"
stringData:
  cluster-id: "{{params.CLUSTER_ID}}"
  password: "{{params.INTERNAL_PASSWORD}}"
{{#if params.METRICS}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-metrics"
stringData:
  username: metrics
  password: "{{params.METRICS_PASSWORD}}"
{{/if}}
