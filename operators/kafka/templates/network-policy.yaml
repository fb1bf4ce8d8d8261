{{#if params.NETWORK_POLICY}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: "{{instance.name}}-servers"
spec:
  podSelector: &own-pods
    matchLabels:
      app.kubernetes.io/name: kafka
      app.kubernetes.io/instance: "{{instance.name}}"
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: *own-pods}]
      ports: [{port: 9090}, {port: 9091}, {port: 9092}]
    - from: {{params.NETWORK_POLICY_CLIENTS}}
      ports:
        - port: 9092
        {{#if params.METRICS}}
        - port: 9404
        - port: 9999
        {{/if}}
    {{#if params.EXTERNAL_HOST}}
    - ports: [{port: 9094}]
    {{/if}}
{{/if}}
