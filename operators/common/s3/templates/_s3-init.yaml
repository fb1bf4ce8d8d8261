{{! An init container that gives the pod an S3 client, and the public CAs, which many images lack. }}
- name: s3-client
  image: {{params.S3_CLIENT_IMAGE}}
  command: [cp, /usr/local/bin/rclone, /etc/ssl/certs/ca-certificates.crt, /opt/s3]
  {{> container-basics}}
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi} }
  volumeMounts: [{name: s3-client, mountPath: /opt/s3}]
