{{#if image}}
image: {{image}}
{{else if (eq params.SERVER "valkey")}}
image: valkey/valkey:9.0
{{else}}
image: eqalpha/keydb:x86_64_v6.3.4
{{/if}}
imagePullPolicy: {{params.IMAGE_PULL_POLICY}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
