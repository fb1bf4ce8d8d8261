{{> s3-env}}
- {name: ARCHIVE_HOME, value: "{{instance.namespace}}/{{instance.name}}"}
