{{#if (and params.METRICS (eq params.SERVER "confluent"))}}
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-metrics"
data:
  username: {{base64 "metrics"}}
  password: {{base64 params.METRICS_PASSWORD}}
{{/if}}
