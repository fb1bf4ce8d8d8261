apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-{{name}}-tls"
stringData: {{variables.tlsFiles}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-{{name}}-config"
data:
  postgresql.conf: |
    {{> postgresql-conf}}
  pg_hba.conf: |
    {{> pg-hba-conf}}
