apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="monitoring"}}
    <<: {{params.MONITORING_LABELS}}
spec:
  selector:
    matchLabels:
      {{> labels component="server"}}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{targetLabel: job, replacement: "{{instance.namespace}}/{{instance.name}}", action: replace}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="monitoring"}}
    <<: {{params.MONITORING_LABELS}}
{{#with (replace (file "metrics/alerts.yaml") "STANDBYS" (string (sub params.REPLICAS 1))) as |rules|}}
spec: {{fromYaml (replace rules "JOB" (concat instance.namespace "/" instance.name))}}
{{/with}}
