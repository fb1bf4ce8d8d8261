{{! The part of a container that does not depend on its image. }}
imagePullPolicy: {{params.IMAGE_PULL_POLICY}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
