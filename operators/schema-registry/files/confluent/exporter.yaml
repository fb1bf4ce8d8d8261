# What the JMX exporter serves besides the JVM's own metrics.
whitelistObjectNames: ['kafka.schema.registry:*']
rules:
  - pattern: '<type=master-slave-role.*><>master-slave-role:'
    name: schema_registry_leader
    type: GAUGE
    help: 1 on the pod that takes the writes.
  - pattern: '<type=(registered|deleted)-count.*><>\w+-count:'
    name: schema_registry_schemas_$1_total
    type: COUNTER
    help: Schemas that this pod has seen $1.
  - pattern: '<type=jersey-metrics><>request-total:'
    name: schema_registry_requests_total
    type: COUNTER
    help: Requests that reached the API.
  - pattern: '<type=jersey-metrics, http_status_code=(4xx|5xx)><>request-error-total:'
    name: schema_registry_request_errors_total
    labels: { status: $1 }
    type: COUNTER
    help: Requests that failed.
  - pattern: '<type=jersey-metrics><>request-latency-99:'
    name: schema_registry_request_p99_seconds
    valueFactor: 0.001
    type: GAUGE
    help: The time within which 99% of recent requests were answered.
