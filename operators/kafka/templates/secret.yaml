apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-internal"
stringData:
  cluster-id: "{{params.CLUSTER_ID}}"
  password: "{{params.INTERNAL_PASSWORD}}"
