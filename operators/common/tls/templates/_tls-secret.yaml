{{! The servers' key and certificate. The caller may add keys, indented by two spaces. }}
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-{{name}}"
stringData:
  tls.crt: "{{params.SERVER_CERTIFICATE.cert}}"
  tls.key: "{{params.SERVER_CERTIFICATE.key}}"
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
