- {name: S3_ROOT, value: ":s3:{{params.S3_BUCKET}}/{{params.S3_PREFIX}}"}
- {name: S3_SECRET, value: "{{params.S3_SECRET}}"}
- {name: RCLONE_S3_PROVIDER, value: "{{ternary params.S3_ENDPOINT "Other" "AWS"}}"}
- {name: RCLONE_S3_ENDPOINT, value: "{{params.S3_ENDPOINT}}"}
- {name: RCLONE_S3_REGION, value: "{{params.S3_REGION}}"}
{{#each params.S3_OPTIONS as |value option|}}
- {name: "RCLONE_S3_{{upper option}}", value: "{{value}}"}
{{/each}}
