{{! What clients need to verify the servers. It holds no key. }}
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-ca"
stringData:
  ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
