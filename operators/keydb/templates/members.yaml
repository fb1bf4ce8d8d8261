# Tells a starting server who its peers are. Running servers are told by the plan link.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-members"
data:
  servers: "{{params.REPLICAS}}"
