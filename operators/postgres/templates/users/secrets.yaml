# What each user needs to connect.
{{#each variables.logins as |login|}}
{{#with (get params.PASSWORDS login.user) as |password|}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-user-{{#if login.suffix}}{{login.suffix}}{{else}}{{truncate (sha256 login.user) 10}}{{/if}}"
stringData:
  host: "{{instance.name}}-rw.{{instance.namespace}}.svc"
  read-host: "{{instance.name}}-ro.{{instance.namespace}}.svc"
  port: "5432"
  user: "{{login.user}}"
  password: "{{password}}"
  database: "{{login.database}}"
  uri: "postgresql://{{urlEncode login.user}}:{{urlEncode password}}@{{instance.name}}-rw.{{instance.namespace}}.svc:5432/{{urlEncode login.database}}?sslmode=require"
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
{{/with}}
{{/each}}
