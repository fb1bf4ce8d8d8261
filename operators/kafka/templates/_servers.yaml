{{! The StatefulSet and disruption budget of the brokers or the controllers. Takes server, replicas, disk and resources. }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{instance.name}}-{{server.component}}"
  labels: &labels
    {{> labels component=server.component}}
  {{#if variables.internalTls}}
  annotations:
    # Whom the servers trust, for the next trial.
    kafka.kplan.dev/authorities: "{{outputs.trial.AUTHORITIES}}"
  {{/if}}
spec:
  serviceName: "{{instance.name}}-{{server.component}}s"
  replicas: {{replicas}}
  # No server is ready before a quorum is up.
  podManagementPolicy: Parallel
  # Only the plans restart pods.
  updateStrategy: {type: OnDelete}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector: {matchLabels: *labels}
  volumeClaimTemplates:
    - metadata: {name: data, labels: *labels}
      spec:
        accessModes: [ReadWriteOnce]
        {{#if params.STORAGE_CLASS}}
        storageClassName: {{params.STORAGE_CLASS}}
        {{/if}}
        resources:
          requests: {storage: "{{disk}}"}
  template:
    metadata:
      labels:
        {{> pod-labels component=server.component}}
      annotations:
        kubectl.kubernetes.io/default-container: kafka
        {{#if server.rack}}
        kplan.dev/hash-ignore: kube-root-ca.crt
        {{/if}}
        <<: {{params.POD_ANNOTATIONS}}
    spec:
      {{> pod}}
      terminationGracePeriodSeconds: {{ceil (seconds params.SHUTDOWN_TIME)}}
      {{> anti-affinity component=server.component}}
      {{> server-pod server=server trial=false}}
            - {name: COMPONENT, value: "{{server.component}}"}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name} } }
            - name: BOOTSTRAP
              value: $(POD_NAME).{{instance.name}}-{{server.component}}s.{{instance.namespace}}.svc:9091
            - {name: FIRST_NODE_ID, value: "{{server.firstId}}"}
            - {name: VOTERS, value: "{{join variables.voters ","}}"}
            - {name: LOG_LEVEL, value: "{{params.LOG_LEVEL}}"}
            - name: CLUSTER_ID
              valueFrom:
                secretKeyRef: {name: "{{instance.name}}-internal", key: cluster-id}
            {{#if params.METRICS}}
            - name: METRICS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "{{instance.name}}-metrics", key: password}
            {{/if}}
            # A server takes from the Secrets only what has these digests.
            {{#if server.tls}}
            - {name: TRIED_TLS, value: "{{outputs.trial.TLS}}"}
            {{/if}}
            {{#if server.clientCa}}
            - {name: TRIED_CLIENT_CA, value: "{{outputs.trial.CLIENT_CA}}"}
            {{/if}}
          command: [bash, /etc/kplan/kafka/start.sh]
          resources: {{resources}}
          ports:
            {{#each server.ports as |name|}}
            - {name: "{{name}}", containerPort: {{get variables.ports name}} }
            {{/each}}
          # There is no liveness probe: it would cut a long recovery short, and Kafka exits on a fatal error.
          readinessProbe:
            exec: {command: [bash, /etc/kplan/kafka/ready.sh]}
            periodSeconds: 3
            timeoutSeconds: 10
            failureThreshold: 3
---
{{> pdb component=server.component}}
