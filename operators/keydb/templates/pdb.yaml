apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{instance.name}}"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{> labels component="server"}}
