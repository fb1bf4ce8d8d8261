{{! Scrapes the port "metrics" of the Instance's pods. `rules` is the text of a rule file, in which JOB stands for NAMESPACE/INSTANCE. }}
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
      app.kubernetes.io/name: "{{operator.name}}"
      app.kubernetes.io/instance: "{{instance.name}}"
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {action: replace, targetLabel: job, replacement: "{{instance.namespace}}/{{instance.name}}"}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="monitoring"}}
    <<: {{params.MONITORING_LABELS}}
spec: {{fromYaml (replace rules "JOB" (concat instance.namespace "/" instance.name))}}
