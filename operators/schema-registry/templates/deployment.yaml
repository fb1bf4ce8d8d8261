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
        {{> pod-labels component="registry"}}
      annotations:
        {{#if params.METRICS}}
        <<: {{merge (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9404") params.POD_ANNOTATIONS}}
        {{else}}
        <<: {{params.POD_ANNOTATIONS}}
        {{/if}}
    spec:
      {{> pod}}
      {{> anti-affinity component="registry"}}
      containers:
        - name: registry
          image: {{variables.image}}
          {{> container-basics}}
          terminationMessagePolicy: FallbackToLogsOnError
          command: [bash, /etc/kplan/start.sh]
          resources: {{params.RESOURCES}}
          ports:
            - { name: "{{variables.scheme}}", containerPort: 8081 }
            {{#if params.METRICS}}
            - { name: metrics, containerPort: 9404 }
            {{/if}}
            {{#if (and params.METRICS (eq params.SERVER "confluent"))}}
            - { name: jmx, containerPort: 9999 }
            {{/if}}
          env:
            {{> kafka-env}}
            {{> api-env}}
            - { name: GROUP_ID, value: "{{params.GROUP_ID}}" }
            - { name: METRICS, value: "{{params.METRICS}}" }
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - name: SETTINGS
              value: |
                {{#each params.SERVER_CONFIG as |value key|}}
                {{key}}={{value}}
                {{/each}}
            {{#if variables.login}}
            - name: LOGINS
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-logins", key: passwords } }
            {{/if}}
            {{#if (eq params.SERVER "confluent")}}
            - { name: SCHEMA_REGISTRY_HEAP_OPTS, value: "{{params.HEAP_OPTIONS}}" }
            {{#if params.METRICS}}
            - name: METRICS_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-metrics", key: password } }
            {{/if}}
            {{/if}}
          # No old pod goes until its successor has served a client.
          startupProbe:
            exec: { command: [bash, /etc/kplan/started.sh, "{{params.SERVER}}"] }
            periodSeconds: 2
            timeoutSeconds: 60
            failureThreshold: 300
          readinessProbe:
            httpGet:
              # Neither path needs a login.
              path: {{ternary (eq params.SERVER "karapace") "/" "/v1/metadata/version"}}
              port: 8081
              scheme: {{upper variables.scheme}}
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            tcpSocket: { port: 8081 }
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            # Until the Service has stopped sending requests here.
            preStop:
              exec: { command: [sleep, "3"] }
          volumeMounts:
            - { name: files, mountPath: /etc/kplan }
            - { name: kafka-access, mountPath: /etc/kafka-access }
            - { name: tmp, mountPath: /tmp }
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/registry-tls }
            {{/if}}
      volumes:
        - { name: files, configMap: { name: "{{instance.name}}-server-files" } }
        {{> kafka-volumes}}
        {{#if params.TLS}}
        - { name: tls, secret: { secretName: "{{instance.name}}-server-tls" } }
        {{/if}}
---
{{> pdb component="registry"}}
