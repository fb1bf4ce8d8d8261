{{! The record during an election. primary.yaml replaces it. }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-record"
data:
  record: "{{variables.ballot}}"
