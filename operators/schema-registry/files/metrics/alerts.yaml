# Prometheus alert rules. The package fills in the name of the job, which is NAMESPACE/INSTANCE, and the number of pods.
groups:
  - name: schema-registry
    rules:
      - alert: SchemaRegistryDown
        expr: absent(up{job="JOB"} == 1)
        for: 2m
        labels: { severity: critical, job: JOB }
        annotations:
          summary: No pod of JOB runs, or none is scraped.
      - alert: SchemaRegistryPodMissing
        expr: count by (job, namespace) (up{job="JOB"} == 1) < REPLICAS
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: JOB has {{ $value }} of its REPLICAS pods.
      # Karapace has no such metric. Without a leader it answers writes with errors, which the last rule sees.
      - alert: SchemaRegistryNoLeader
        expr: max by (job, namespace) (schema_registry_leader{job="JOB"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: JOB has no leader, and takes no new schemas. Check that it can reach Kafka.
      - alert: SchemaRegistryErrors
        expr: >-
          sum by (job, namespace) (rate(schema_registry_request_errors_total{job="JOB", status="5xx"}[5m])
          or rate(http_requests_total{job="JOB", status=~"5.."}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: JOB keeps answering with server errors. The plan validation and the pods' logs say why.
