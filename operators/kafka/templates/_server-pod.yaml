{{!
  The part of a pod's spec that a server and its trial share. Takes server (one of variables.servers) and trial.
  The caller goes on with the container's env, indented by six spaces, and then with its other fields.
}}
{{#if params.RACK_LABEL}}
topologySpreadConstraints:
  - &spread
    topologyKey: {{params.RACK_LABEL}}
    # Only a wish, because a disk may hold its pod in one rack.
    whenUnsatisfiable: ScheduleAnyway
    maxSkew: 1
    labelSelector:
      matchLabels:
        {{> labels component=server.component}}
  # This one only rules out the nodes that lack the label.
  - {<<: *spread, whenUnsatisfiable: DoNotSchedule, maxSkew: 1000}
{{/if}}
{{#if server.rack}}
serviceAccountName: "{{instance.name}}-racks"
{{/if}}
{{#if (or server.rack params.METRICS)}}
initContainers:
  {{#if server.rack}}
  - name: rack
    image: {{params.RACK_IMAGE}}
    {{> container-basics}}
    command: [bash, /etc/kplan/kafka/rack.sh]
    resources: {{params.JOB_RESOURCES}}
    env:
      - {name: LABEL, value: "{{params.RACK_LABEL}}"}
      - {name: ACCOUNT, value: "{{instance.namespace}}:{{instance.name}}-racks"}
      - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName} } }
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: config, mountPath: /etc/kplan/kafka}
      - {name: api, mountPath: /etc/kplan/api}
  {{/if}}
  {{#if params.METRICS}}
  - name: exporter
    image: {{params.METRICS_IMAGE}}
    {{> container-basics}}
    command: [sh, -c, 'cat /opt/prometheus-jmx-exporter/jmx_prometheus_javaagent*.jar >/tmp/exporter.jar']
    resources: {{params.JOB_RESOURCES}}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  {{/if}}
{{/if}}
volumes:
  - {name: tmp, emptyDir: {} }
  - {name: config, configMap: {name: "{{instance.name}}-{{ternary trial "jobs" "config"}}"} }
  {{#if trial}}
  - {name: data, emptyDir: {} }
  {{/if}}
  {{#if server.tls}}
  - name: tls
    secret:
      secretName: {{default params.TLS_SECRET (concat instance.name "-server-tls")}}
  {{/if}}
  {{#if server.clientCa}}
  - name: client-ca
    secret:
      secretName: {{default params.CLIENT_CA_SECRET params.TLS_SECRET}}
      items: [{key: ca.crt, path: ca.crt}]
  {{/if}}
  {{#if server.rack}}
  - name: api
    projected:
      sources:
        - serviceAccountToken: {path: token}
        - configMap: {name: kube-root-ca.crt}
  {{/if}}
containers:
  - name: {{ternary trial "try-settings" "kafka"}}
    {{> container}}
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
      - {name: data, mountPath: /var/lib/kafka/data}
      - {name: tmp, mountPath: /tmp}
      - {name: config, mountPath: /etc/kplan/kafka}
      {{#if server.tls}}
      - {name: tls, mountPath: /etc/kplan/tls}
      {{/if}}
      {{#if server.clientCa}}
      - {name: client-ca, mountPath: /etc/kplan/client-ca}
      {{/if}}
    env:
      {{> login-env component=(ternary trial "trial" server.component)}}
      - {name: HEAP_OPTIONS, value: "{{params.HEAP_OPTIONS}}"}
      - {name: JVM_OPTIONS, value: "{{params.JVM_OPTIONS}}"}
      - {name: GC_OPTIONS, value: "{{params.GC_OPTIONS}}"}
      {{#if server.external}}
      - {name: EXTERNAL_HOST, value: "{{params.EXTERNAL_HOST}}"}
      - {name: EXTERNAL_NODE_PORT, value: "{{params.EXTERNAL_NODE_PORT}}"}
      {{/if}}
