{{#if image}}
image: {{image}}
{{else if (eq params.SERVER "karapace")}}
image: ghcr.io/aiven-open/karapace:6.2.0
{{else}}
image: confluentinc/cp-schema-registry:8.1.0
{{/if}}
imagePullPolicy: {{params.IMAGE_PULL_POLICY}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
volumeMounts:
  - { name: scripts, mountPath: /etc/kplan }
  {{#if kafka}}
  - { name: kafka-access, mountPath: /etc/kafka-access }
  - { name: tmp, mountPath: /tmp }
  {{/if}}
