apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-super"
stringData:
  username: super
  password: "{{params.SUPER_PASSWORD}}"
