- {name: s3-client, emptyDir: {} }
- name: s3-credentials
  # Optional, so that a server starts without it. The client says that it is missing.
  secret: {secretName: "{{params.S3_SECRET}}", optional: true}
