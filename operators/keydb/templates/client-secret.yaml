apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-client"
data:
  host: {{base64 (concat instance.name "." variables.domain)}}
  {{#if variables.replicated}}
  read-host: {{base64 (concat instance.name "-ro." variables.domain)}}
  {{/if}}
  port: {{base64 "6379"}}
  password: {{base64 params.PASSWORD}}
  {{#if params.TLS}}
  ca.crt: {{base64 params.SERVER_CERTIFICATE.ca}}
  {{/if}}
