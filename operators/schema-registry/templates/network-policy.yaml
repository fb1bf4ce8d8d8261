{{#if params.NETWORK_POLICY}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "{{instance.name}}"
spec:
  podSelector:
    matchLabels:
      {{> labels component="registry"}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8081 }]
      from:
        - podSelector:
            matchLabels: { kplan.dev/instance: "{{instance.name}}" }
    - ports: [{ port: 8081 }, { port: 9404 }, { port: 9999 }]
      from: {{params.NETWORK_POLICY_CLIENTS}}
{{/if}}
