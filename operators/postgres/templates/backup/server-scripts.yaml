{{#if params.S3_BUCKET}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-archive"
data:
  s3.sh: {{file "s3.sh"}}
  archive.sh: {{file "backup/archive.sh"}}
  status.sh: {{file "backup/status.sh"}}
  push.sh: {{file "backup/push.sh"}}
{{/if}}
