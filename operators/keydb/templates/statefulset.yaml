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
        {{> pod-labels component="server"}}
      annotations:
        <<: {{params.POD_ANNOTATIONS}}
        kubectl.kubernetes.io/default-container: server
        # The plans change passwords, peers and roles in the running servers.
        kplan.dev/hash-ignore: "{{instance.name}}-client,{{instance.name}}-rotation,{{instance.name}}-members,{{instance.name}}-record"
        {{#if params.METRICS}}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9121"
        {{/if}}
    spec:
      {{> pod}}
      terminationGracePeriodSeconds: 120
      {{> anti-affinity component="server"}}
      containers:
        - name: server
          {{> container}}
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
            {{> from-secret name="PASSWORD" secret="client" key="password"}}
            - name: OLD_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-rotation", key: old, optional: true } }
            - name: NEW_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-rotation", key: new, optional: true } }
            {{> from-secret name="INTERNAL_PASSWORD" secret="internal" key="internal-password"}}
            {{> from-secret name="METRICS_PASSWORD" secret="internal" key="metrics-password"}}
          startupProbe:
            exec: { command: [sh, /etc/kplan/probe.sh, started] }
            periodSeconds: 2
            timeoutSeconds: 15
            failureThreshold: 1800
          readinessProbe:
            exec: { command: [sh, /etc/kplan/probe.sh, ready] }
            {{#if variables.replicated}}
            # A failover waits for this probe.
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 2
            {{else}}
            periodSeconds: 5
            timeoutSeconds: 15
            {{/if}}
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
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/kplan-tls }
            {{/if}}
            {{#if variables.replicated}}
            - { name: record, mountPath: /etc/kplan-record }
            {{/if}}
        {{#if params.METRICS}}
        - name: metrics
          image: {{params.METRICS_IMAGE}}
          {{> container-basics}}
          command: [/redis_exporter]
          resources: {{params.METRICS_RESOURCES}}
          ports:
            - { name: metrics, containerPort: 9121 }
          env:
            # The exporter logs in wherever a scraper points it, so its user must be worth nothing.
            - { name: REDIS_USER, value: metrics }
            {{> from-secret name="REDIS_PASSWORD" secret="internal" key="metrics-password"}}
            - { name: REDIS_EXPORTER_CONFIG_COMMAND, value: "-" }
            {{#if params.TLS}}
            # No certificate names the loopback address.
            - { name: REDIS_ADDR, value: "rediss://127.0.0.1:6379" }
            - { name: REDIS_EXPORTER_SKIP_TLS_VERIFICATION, value: "true" }
            {{/if}}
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
        {{#if params.TLS}}
        - name: tls
          secret: { secretName: "{{instance.name}}-tls" }
        {{/if}}
        {{#if variables.replicated}}
        - name: record
          configMap: { name: "{{instance.name}}-record" }
        {{/if}}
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
---
{{> pdb component="server"}}
