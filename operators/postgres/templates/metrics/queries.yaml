{{#if params.METRICS}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-metrics"
data:
  queries.yaml: {{file "metrics/queries.yaml"}}
{{/if}}
