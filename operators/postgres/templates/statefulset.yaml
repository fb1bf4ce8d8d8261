apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="server"}}
spec:
  # A server leaves only once no commit depends on it.
  replicas: {{max params.REPLICAS state.proven.servers}}
  serviceName: "{{instance.name}}-pods"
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
        accessModes: [ReadWriteOnce]
        {{#if params.STORAGE_CLASS}}
        storageClassName: {{params.STORAGE_CLASS}}
        {{/if}}
        resources:
          requests: {storage: "{{variables.diskSize}}"}
  template:
    metadata:
      labels:
        {{> pod-labels component="server"}}
      annotations:
        kubectl.kubernetes.io/default-container: postgres
        # Plans send these to the running servers.
        kplan.dev/hash-ignore: "{{instance.name}}-server-config, {{instance.name}}-server-tls, {{instance.name}}-record{{#if params.S3_BUCKET}}, Secret/{{params.S3_SECRET}}{{/if}}"
        <<: {{params.POD_ANNOTATIONS}}
    spec:
      {{> pod}}
      {{> anti-affinity component="server"}}
      terminationGracePeriodSeconds: 60
      {{#if params.S3_BUCKET}}
      initContainers:
        {{> s3-init}}
      {{/if}}
      containers:
        - name: postgres
          {{> container}}
          command: [bash, /etc/kplan/start.sh]
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{params.RESOURCES}}
          ports:
            - {name: postgres, containerPort: 5432}
          env:
            {{> server-env}}
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{#if params.S3_BUCKET}}
            {{> backup/archive-env}}
            {{/if}}
          volumeMounts:
            {{> server-mounts}}
            - {name: record, mountPath: /etc/kplan-record}
            {{#if params.S3_BUCKET}}
            - {name: archive-scripts, mountPath: /etc/backup}
            {{> s3-mounts}}
            {{/if}}
          readinessProbe:
            exec: {command: [bash, /etc/kplan/ctl.sh, ready]}
            periodSeconds: 2
            timeoutSeconds: 4
            failureThreshold: 2
          livenessProbe:
            exec: {command: [bash, /etc/kplan/ctl.sh, alive]}
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 4
        {{#if params.METRICS}}
        {{> metrics/exporter}}
        {{/if}}
      volumes:
        {{> server-volumes name="server"}}
        - name: record
          projected:
            sources:
              - configMap: {name: "{{instance.name}}-record"}
              - downwardAPI:
                  items:
                    - path: role
                      fieldRef: {fieldPath: "metadata.labels['kplan.dev/role']"}
        {{#if params.S3_BUCKET}}
        - {name: archive-scripts, configMap: {name: "{{instance.name}}-archive"} }
        {{> s3-volumes}}
        {{/if}}
        {{#if params.METRICS}}
        - {name: metrics, configMap: {name: "{{instance.name}}-metrics"} }
        {{/if}}
