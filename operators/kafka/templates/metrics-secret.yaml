apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-metrics"
stringData:
  username: metrics
  password: "{{params.METRICS_PASSWORD}}"
