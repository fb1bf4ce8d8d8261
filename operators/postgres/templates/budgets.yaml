{{#if variables.switchesOnCordon}}
# A drain waits until the switchover has made this pod a standby.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{instance.name}}-primary"
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{> labels component="server"}}
      kplan.dev/role: primary
---
# Kubernetes evicts no pod that two budgets cover, so this is the same object as below.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{instance.name}}"
spec:
  minAvailable: {{sub params.REPLICAS 2}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{> labels component="server"}}
      kplan.dev/role: standby
{{else}}
{{> pdb component="server"}}
{{/if}}
