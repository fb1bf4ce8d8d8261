{{! Ends in env, so that the caller can add to it. }}
image: {{params.IMAGE}}
imagePullPolicy: {{params.IMAGE_PULL_POLICY}}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  readOnlyRootFilesystem: true
env:
  - name: INSTANCE
    value: "{{instance.name}}"
  - name: DOMAIN
    value: "{{instance.namespace}}.svc.{{platform.clusterDomain}}"
