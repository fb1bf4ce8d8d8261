apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="server"}}
spec:
  # Counts only at creation. Disks kept from an earlier installation hold its membership, so all of them start.
  {{#if (default outputs.disks.count 0)}}
  replicas: {{outputs.disks.count}}
  {{else}}
  replicas: {{params.REPLICAS}}
  {{/if}}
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
        {{> labels component="server"}}
      annotations:
        kplan.dev/hash-ignore: "{{instance.name}}-founders"
        {{#each params.POD_ANNOTATIONS as |value key|}}
        "{{key}}": "{{value}}"
        {{/each}}
    spec:
      {{> pod}}
      {{#if params.PRIORITY_CLASS}}
      priorityClassName: {{params.PRIORITY_CLASS}}
      {{/if}}
      {{#if (eq params.ANTI_AFFINITY "required")}}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  {{> labels component="server"}}
      {{else if (eq params.ANTI_AFFINITY "preferred")}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{> labels component="server"}}
      {{/if}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-config"}
      containers:
        - name: zookeeper
          command: [bash, /etc/kplan/start.sh]
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{params.RESOURCES}}
          {{> container}}
            {{> password}}
            {{> server-options}}
            - {name: LOG_LEVEL, value: "{{params.LOG_LEVEL}}"}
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
