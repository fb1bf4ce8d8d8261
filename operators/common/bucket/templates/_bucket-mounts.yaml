{{> s3-mounts}}
- {name: bucket-scripts, mountPath: /etc/bucket}
