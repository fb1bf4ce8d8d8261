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
    - ports: [{port: 2888}, {port: 3888}]
      from:
        - podSelector:
            matchLabels:
              {{> labels component="server"}}
    # The servers and the plans' Jobs.
    - ports: [{port: 2181}]
      from:
        - podSelector:
            matchLabels: {kplan.dev/instance: "{{instance.name}}"}
    - ports:
        - port: 2181
        {{#if params.METRICS}}
        - port: 7000
        {{/if}}
      from: {{params.NETWORK_POLICY_CLIENTS}}
