{{#if params.S3_BUCKET}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-bucket"
data:
  s3.sh: {{file "s3.sh"}}
  bucket.sh: {{file "bucket.sh"}}
{{/if}}
