{{> s3-env}}
- {name: OPERATOR, value: "{{operator.name}}"}
- {name: ARCHIVE_HOME, value: "{{instance.namespace}}/{{instance.name}}"}
- {name: OWN_ARCHIVE, value: "{{default state.archive ""}}"}
- {name: BACKUPS_KEPT, value: "{{params.BACKUPS_KEPT}}"}
