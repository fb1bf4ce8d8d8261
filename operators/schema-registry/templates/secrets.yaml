{{#if (and params.METRICS (eq params.SERVER "confluent"))}}
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-metrics"
data:
  username: {{base64 "metrics"}}
  password: {{base64 params.METRICS_PASSWORD}}
{{/if}}
{{#if params.TLS}}
---
{{> tls-secret name="server-tls"}}
---
{{> ca-secret}}
{{/if}}
{{#if variables.login}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-logins"
stringData:
  token: {{base64 (concat "kplan:" (get params.PASSWORDS "kplan"))}}
  passwords: |
    {{#each variables.logins as |user|}}
    {{user}}:{{get params.PASSWORDS user}}
    {{/each}}
{{#each params.USERS as |user|}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-user-{{user}}"
stringData:
  url: "{{variables.scheme}}://{{instance.name}}.{{instance.namespace}}.svc:8081"
  user: "{{user}}"
  password: "{{get params.PASSWORDS user}}"
  {{#if params.TLS}}
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
  {{/if}}
{{/each}}
{{/if}}
