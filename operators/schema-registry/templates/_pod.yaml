automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets:
  {{#each params.IMAGE_PULL_SECRETS as |secret|}}
  - name: {{secret}}
  {{else}}
  []
  {{/each}}
nodeSelector: {{params.NODE_SELECTOR}}
tolerations: {{params.TOLERATIONS}}
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{#unless platform.assignsUids}}
  runAsUser: {{params.RUN_AS_USER}}
  runAsGroup: {{params.RUN_AS_USER}}
  fsGroup: {{params.RUN_AS_USER}}
  {{/unless}}
