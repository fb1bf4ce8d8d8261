image: {{params.IMAGE}}
imagePullPolicy: {{params.IMAGE_PULL_POLICY}}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
