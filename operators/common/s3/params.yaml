# yaml-language-server: $schema=../../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  - name: S3_BUCKET
    required: false
    pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{1,254}$'
    description: An existing bucket for backups. Unset, there are no backups.
  - name: S3_SECRET
    required: false
    description: A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and ca.crt if the store has a private CA.
  - name: S3_ENDPOINT
    required: false
    pattern: '^https?://[^\s/@]+/?$'
    description: The store's address, such as https://s3.example.com. Unset, Amazon S3.
  - name: S3_REGION
    default: us-east-1
    description: The bucket's region.
  - name: S3_PREFIX
    default: kplan
    pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*(/[A-Za-z0-9_][A-Za-z0-9_.-]*)*$'
    description: The folder in the bucket. Instances can share it.
  - name: S3_OPTIONS
    type: map
    default: {}
    propertyNames: { pattern: '^[a-z0-9_]+$' }
    additionalProperties: { type: [string, integer, boolean] }
    description: More settings of rclone's S3 backend, such as server_side_encryption or force_path_style. Not for keys.
  - name: S3_CLIENT_IMAGE
    default: rclone/rclone:1.73
    description: An image with cp, a static /usr/local/bin/rclone and /etc/ssl/certs/ca-certificates.crt.

rules:
  - that: params.S3_BUCKET == null || params.S3_SECRET != null
    message: S3_BUCKET needs S3_SECRET, the name of a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
  - that: params.S3_BUCKET != null || (params.S3_SECRET == null && params.S3_ENDPOINT == null)
    message: S3_SECRET and S3_ENDPOINT need S3_BUCKET. Without it there would be no backups
