automountServiceAccountToken: false
enableServiceLinks: false
nodeSelector: {{params.NODE_SELECTOR}}
tolerations: {{params.TOLERATIONS}}
{{#if params.IMAGE_PULL_SECRETS}}
imagePullSecrets:
  {{#each params.IMAGE_PULL_SECRETS as |secret|}}
  - name: {{secret}}
  {{/each}}
{{/if}}
securityContext:
  {{#unless platform.assignsUids}}
  runAsUser: {{params.RUN_AS_USER}}
  runAsGroup: {{params.RUN_AS_USER}}
  fsGroup: {{params.RUN_AS_USER}}
  {{/unless}}
  fsGroupChangePolicy: OnRootMismatch
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
