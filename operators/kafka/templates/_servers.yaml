{{! The StatefulSet and disruption budget of the brokers or the controllers. Takes component, replicas, disk, resources and tls. }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}-{{component}}"
  labels:
    {{> labels component=component}}
spec:
  serviceName: "{{instance.name}}-{{component}}s"
  replicas: {{replicas}}
  # No server is ready before a quorum is up.
  podManagementPolicy: Parallel
  # Only the plans restart pods.
  updateStrategy: {type: OnDelete}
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
          ports:
            {{#if (eq component "broker")}}
            - {name: client, containerPort: 9092}
            - {name: internal, containerPort: 9091}
            {{/if}}
            - {name: controller, containerPort: 9090}
            {{#if params.METRICS}}
            - {name: jmx, containerPort: 9999}
            {{/if}}
          # A broker opens its port once it has recovered its logs and the controllers have admitted it.
          # There is no liveness probe: it would cut a long recovery short, and Kafka exits on a fatal error.
          readinessProbe:
            tcpSocket:
              port: {{ternary (eq component "broker") "client" "controller"}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan/kafka}
            {{#if tls}}
            - {name: tls, mountPath: /etc/kplan/tls}
            {{/if}}
            {{#if (and (eq component "broker") (eq params.AUTHENTICATION "tls"))}}
            - {name: client-ca, mountPath: /etc/kplan/client-ca}
            {{/if}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-config"}
        {{#if tls}}
        - name: tls
          secret: {secretName: "{{params.TLS_SECRET}}"}
        {{/if}}
        {{#if (and (eq component "broker") (eq params.AUTHENTICATION "tls"))}}
        - name: client-ca
          secret:
            secretName: {{default params.CLIENT_CA_SECRET params.TLS_SECRET}}
            items: [{key: ca.crt, path: ca.crt}]
        {{/if}}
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
