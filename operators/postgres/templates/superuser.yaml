apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-superuser"
stringData:
  host: "{{instance.name}}-rw.{{instance.namespace}}.svc"
  read-host: "{{instance.name}}-ro.{{instance.namespace}}.svc"
  port: "5432"
  user: postgres
  password: "{{params.SUPERUSER_PASSWORD}}"
  database: postgres
  uri: "postgresql://postgres:{{urlEncode params.SUPERUSER_PASSWORD}}@{{instance.name}}-rw.{{instance.namespace}}.svc:5432/postgres?sslmode=require"
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
