apiVersion: apps/v1
kind: Deployment
metadata:
  name: "{{instance.name}}"
spec:
  replicas: {{params.REPLICAS}}
  progressDeadlineSeconds: 900
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{> labels component="registry"}}
  template:
    metadata:
      labels:
        {{> labels component="registry"}}
      annotations:
        <<: {{params.POD_ANNOTATIONS}}
        {{#if (and params.METRICS (eq params.SERVER "karapace"))}}
        prometheus.io/scrape: "true"
        prometheus.io/port: "8081"
        {{/if}}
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
                  {{> labels component="registry"}}
      {{else if (eq params.ANTI_AFFINITY "preferred")}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{> labels component="registry"}}
      {{/if}}
      containers:
        - name: registry
          {{> container image=params.IMAGE kafka=true}}
          command: [bash, /etc/kplan/start.sh]
          resources: {{params.RESOURCES}}
          ports:
            - { name: http, containerPort: 8081 }
            {{#if (and params.METRICS (eq params.SERVER "confluent"))}}
            - { name: jmx, containerPort: 9999 }
            {{/if}}
          env:
            {{> kafka-env}}
            - { name: GROUP_ID, value: "{{params.GROUP_ID}}" }
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - name: SETTINGS
              value: |
                {{#each params.SERVER_CONFIG as |value key|}}
                {{key}}={{value}}
                {{/each}}
            {{#if (eq params.SERVER "confluent")}}
            - { name: SCHEMA_REGISTRY_HEAP_OPTS, value: "{{params.HEAP_OPTIONS}}" }
            {{#if params.METRICS}}
            - name: METRICS_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-metrics", key: password } }
            {{/if}}
            {{/if}}
          # No old pod goes until its successor has served a client.
          startupProbe:
            exec: { command: [bash, /etc/kplan/api.sh, started, "{{params.SERVER}}"] }
            periodSeconds: 2
            timeoutSeconds: 60
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /config, port: http }
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            tcpSocket: { port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            # Until the Service has stopped sending requests here.
            preStop:
              exec: { command: [sleep, "3"] }
      volumes:
        {{> kafka-volumes}}
