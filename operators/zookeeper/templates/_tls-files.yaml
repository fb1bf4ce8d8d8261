{{! The Secret INSTANCE-NAME, with all that tls.sh reads. }}
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-{{name}}"
stringData:
  server.pem: "{{params.SERVER_CERTIFICATE.key}}{{params.SERVER_CERTIFICATE.cert}}"
  server-ca.crt: "{{params.SERVER_CERTIFICATE.ca}}"
  peer.pem: "{{params.PEER_CERTIFICATE.key}}{{params.PEER_CERTIFICATE.cert}}"
  peer-ca.crt: "{{params.PEER_CERTIFICATE.ca}}"
  client.pem: "{{params.CLIENT_CERTIFICATE.key}}{{params.CLIENT_CERTIFICATE.cert}}"
  client-ca.crt: "{{params.CLIENT_CERTIFICATE.ca}}"
