# yaml-language-server: $schema=../../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  - name: METRICS
    type: boolean
    default: false
    description: Serve Prometheus metrics.
  - name: MONITORING
    type: boolean
    default: false
    description: Add a PodMonitor and alert rules. It needs METRICS and the Prometheus Operator.
  - name: MONITORING_LABELS
    type: map
    default: {}
    additionalProperties: { type: string }
    description: The labels by which your Prometheus selects those two.

rules:
  - that: params.METRICS || !params.MONITORING
    message: MONITORING needs METRICS
