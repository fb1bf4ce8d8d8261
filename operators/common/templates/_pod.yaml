{{! The part of a pod's spec that all pods share. It passes the restricted Pod Security Standard. }}
automountServiceAccountToken: false
enableServiceLinks: false
{{#if params.NODE_SELECTOR}}
nodeSelector: {{params.NODE_SELECTOR}}
{{/if}}
{{#if params.TOLERATIONS}}
tolerations: {{params.TOLERATIONS}}
{{/if}}
{{#if params.PRIORITY_CLASS}}
priorityClassName: {{params.PRIORITY_CLASS}}
{{/if}}
{{#if params.IMAGE_PULL_SECRETS}}
imagePullSecrets:
  {{#each params.IMAGE_PULL_SECRETS as |secret|}}
  - name: {{secret}}
  {{/each}}
{{/if}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{#unless platform.assignsUids}}
  runAsUser: {{params.RUN_AS_USER}}
  runAsGroup: {{params.RUN_AS_USER}}
  fsGroup: {{params.RUN_AS_USER}}
  {{/unless}}
  fsGroupChangePolicy: OnRootMismatch
