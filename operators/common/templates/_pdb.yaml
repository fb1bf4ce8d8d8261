{{! Lets a drain take one pod of a component at a time. }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{instance.name}}{{#unless (contains (list "server" "registry") component)}}-{{component}}{{/unless}}"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{> labels component=component}}
