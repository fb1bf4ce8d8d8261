apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="server"}}
spec:
  # It counts only at creation.
  replicas: {{> first-size}}
  serviceName: "{{instance.name}}-headless"
  # No server is ready before a majority runs.
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels:
      {{> labels component="server"}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        {{> claim-spec size=params.DISK_SIZE}}
  template:
    metadata:
      labels:
        {{> pod-labels component="server"}}
      annotations:
        kplan.dev/hash-ignore: "{{instance.name}}-founders"
        <<: {{params.POD_ANNOTATIONS}}
    spec:
      {{> pod}}
      {{> anti-affinity component="server"}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-config"}
        {{#if variables.stage}}
        - {name: tls, secret: {secretName: "{{instance.name}}-tls"} }
        {{/if}}
      containers:
        - name: zookeeper
          command: [bash, /etc/kplan/start.sh]
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{params.RESOURCES}}
          {{> container}}
          env:
            {{> env}}
            {{> password}}
            - {name: LOG_LEVEL, value: "{{params.LOG_LEVEL}}"}
            - {name: TLS_STAGE, value: "{{variables.stage}}"}
            {{#if (eq variables.stage 3)}}
            - {name: ALLOW_PLAINTEXT, value: "{{params.ALLOW_PLAINTEXT}}"}
            {{/if}}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: FOUNDERS
              valueFrom:
                configMapKeyRef: {name: "{{instance.name}}-founders", key: count, optional: true}
          ports:
            - {name: client, containerPort: 2181}
            - {name: quorum, containerPort: 2888}
            - {name: election, containerPort: 3888}
            {{#if params.METRICS}}
            - {name: metrics, containerPort: 7000}
            {{/if}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan}
            {{#if variables.stage}}
            - {name: tls, mountPath: /etc/tls}
            {{/if}}
          # Loading a large snapshot may take many minutes.
          startupProbe:
            exec: {command: [bash, /etc/kplan/probe.sh, runs]}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 900
          livenessProbe:
            exec: {command: [bash, /etc/kplan/probe.sh, runs]}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            exec: {command: [bash, /etc/kplan/probe.sh, serves]}
            periodSeconds: 4
            timeoutSeconds: 10
