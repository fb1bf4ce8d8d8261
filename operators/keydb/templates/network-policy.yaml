{{#if params.NETWORK_POLICY}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "{{instance.name}}"
spec:
  podSelector:
    matchLabels:
      {{> labels component="server"}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 6379 }]
      from:
        - podSelector:
            matchLabels: { kplan.dev/instance: "{{instance.name}}" }
    - ports: [{ port: 6379 }, { port: 9121 }]
      from: {{params.NETWORK_POLICY_CLIENTS}}
{{/if}}
