apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-super"
stringData:
  username: super
  password: "{{params.SUPER_PASSWORD}}"
{{! Once TLS is off, these stay as they are until the servers have gone through the stages, and are then pruned. }}
{{#if params.TLS}}
---
{{> tls-files name="tls"}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-client-tls"
stringData:
  tls.crt: "{{params.CLIENT_CERTIFICATE.cert}}"
  tls.key: "{{params.CLIENT_CERTIFICATE.key}}"
  keystore.pem: "{{params.CLIENT_CERTIFICATE.key}}{{params.CLIENT_CERTIFICATE.cert}}"
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
{{/if}}
