{{! The StatefulSet and disruption budget of the brokers or the controllers. Takes component, replicas, disk, resources and tls. }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}-{{component}}"
  labels:
    {{> labels component=component}}
  {{#if params.INTERNAL_TLS}}
  annotations:
    # Whom the servers trust, for the next trial.
    kafka.kplan.dev/authorities: "{{outputs.trial.AUTHORITIES}}"
  {{/if}}
spec:
  serviceName: "{{instance.name}}-{{component}}s"
  replicas: {{replicas}}
  # No server is ready before a quorum is up.
  podManagementPolicy: Parallel
  # Only the plans restart pods.
  updateStrategy: {type: OnDelete}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels:
      {{> labels component=component}}
  template:
    metadata:
      labels:
        {{> labels component=component}}
      annotations: {{params.POD_ANNOTATIONS}}
    spec:
      {{> pod-basics}}
      terminationGracePeriodSeconds: {{ceil (seconds params.SHUTDOWN_TIME)}}
      {{#if params.PRIORITY_CLASS}}
      priorityClassName: {{params.PRIORITY_CLASS}}
      {{/if}}
      {{> anti-affinity component=component}}
      containers:
        - name: kafka
          {{> container-basics}}
          command: [bash, /etc/kplan/kafka/start.sh]
          resources: {{resources}}
          env:
            {{> server-env component=component}}
            # A server takes from the Secrets only what has these digests.
            {{#if tls}}
            - {name: TRIED_TLS, value: "{{outputs.trial.TLS}}"}
            {{/if}}
            {{#if (and (eq component "broker") (eq params.AUTHENTICATION "tls"))}}
            - {name: TRIED_CLIENT_CA, value: "{{outputs.trial.CLIENT_CA}}"}
            {{/if}}
          ports:
            {{#if (eq component "broker")}}
            - {name: client, containerPort: 9092}
            - {name: internal, containerPort: 9091}
            {{/if}}
            - {name: controller, containerPort: 9090}
            {{#if params.METRICS}}
            - {name: jmx, containerPort: 9999}
            {{/if}}
          # There is no liveness probe: it would cut a long recovery short, and Kafka exits on a fatal error.
          readinessProbe:
            exec: {command: [bash, /etc/kplan/kafka/ready.sh]}
            periodSeconds: 3
            timeoutSeconds: 10
            failureThreshold: 3
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan/kafka}
            {{> certificate-mounts component=component tls=tls}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-config"}
        {{> certificate-volumes component=component tls=tls}}
  volumeClaimTemplates:
    - metadata:
        name: data
        labels:
          {{> labels component=component}}
      spec:
        accessModes: [ReadWriteOnce]
        {{#if params.STORAGE_CLASS}}
        storageClassName: {{params.STORAGE_CLASS}}
        {{/if}}
        resources:
          requests: {storage: "{{disk}}"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "{{instance.name}}-{{component}}"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{> labels component=component}}
