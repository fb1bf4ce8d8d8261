apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-internal"
data:
  internal-password: {{base64 params.INTERNAL_PASSWORD}}
  metrics-password: {{base64 params.METRICS_PASSWORD}}
{{#if params.TLS}}
---
{{> tls-secret name="tls"}}
{{/if}}
