apiVersion: v1
kind: ConfigMap
metadata:
  name: {{instance.name}}
data:
  domains: "{{#each params.DOMAINS}}{{this}};{{/each}}"
  logLevel: "{{params.LOG_LEVEL}}"
  region: "{{params.REGION}}"
---
apiVersion: v1
kind: Secret
metadata:
  name: {{instance.name}}-db
stringData:
  password: "{{params.PASSWORD}}"
