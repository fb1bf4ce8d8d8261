apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}"
spec:
  serviceName: "{{instance.name}}-peers"
  replicas: {{params.REPLICAS}}
  podManagementPolicy: Parallel
  updateStrategy: { type: OnDelete }
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Retain }
  selector:
    matchLabels:
      {{> labels component="server"}}
  template:
    metadata:
      labels:
        {{> labels component="server"}}
      annotations:
        <<: {{params.POD_ANNOTATIONS}}
        # The plans change passwords and peers in the running servers.
        kplan.dev/hash-ignore: "{{instance.name}}-client,{{instance.name}}-rotation,{{instance.name}}-members"
        {{#if params.METRICS}}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9121"
        {{/if}}
    spec:
      {{> pod}}
      terminationGracePeriodSeconds: 120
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
      containers:
        - name: server
          {{> container image=params.IMAGE}}
          command: [sh, /etc/kplan/start.sh]
          resources: {{params.RESOURCES}}
          ports:
            - { name: client, containerPort: 6379 }
          env:
            {{> env}}
            {{> server-env}}
            # Variables are read afresh when a container restarts; a mounted file can be a minute old.
            - name: SERVERS
              valueFrom: { configMapKeyRef: { name: "{{instance.name}}-members", key: servers } }
            - name: PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-client", key: password } }
            - name: OLD_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-rotation", key: old, optional: true } }
            - name: NEW_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-rotation", key: new, optional: true } }
            - name: INTERNAL_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-internal", key: internal-password } }
            - name: METRICS_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-internal", key: metrics-password } }
          startupProbe:
            exec: { command: [sh, /etc/kplan/probe.sh, started] }
            periodSeconds: 2
            timeoutSeconds: 15
            failureThreshold: 1800
          readinessProbe:
            exec: { command: [sh, /etc/kplan/probe.sh, ready] }
            periodSeconds: 5
            timeoutSeconds: 15
          livenessProbe:
            exec: { command: [sh, /etc/kplan/probe.sh, alive] }
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          {{#if (eq params.MODE "multimaster")}}
          lifecycle:
            preStop:
              exec: { command: [sh, /etc/kplan/peers.sh, stop] }
          {{/if}}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /etc/kplan }
            - { name: client, mountPath: /etc/kplan-client }
            - { name: tmp, mountPath: /tmp }
        {{#if params.METRICS}}
        - name: metrics
          {{> container image=params.METRICS_IMAGE}}
          command: [/redis_exporter]
          resources: {{params.METRICS_RESOURCES}}
          ports:
            - { name: metrics, containerPort: 9121 }
          env:
            # The exporter logs in wherever a scraper points it, so its user must be worth nothing.
            - { name: REDIS_USER, value: metrics }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-internal", key: metrics-password } }
            - { name: REDIS_EXPORTER_CONFIG_COMMAND, value: "-" }
        {{/if}}
      volumes:
        - name: config
          configMap: { name: "{{instance.name}}-config" }
        # For the login after a roll. Unlike the variable, it follows a rotation.
        - name: client
          secret:
            secretName: "{{instance.name}}-client"
            items: [{ key: password, path: password }]
        - name: tmp
          emptyDir: { medium: Memory, sizeLimit: 16Mi }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{#if params.STORAGE_CLASS}}
        storageClassName: {{params.STORAGE_CLASS}}
        {{/if}}
        resources:
          requests: { storage: "{{params.DISK_SIZE}}" }
