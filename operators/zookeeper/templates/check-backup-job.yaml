{{> job job="check-backup" backups="read" claim=outputs.backups.claim data=false resources=params.JOB_RESOURCES}}
            - {name: BACKUP, value: "/backups/{{default args.FROM instance.name}}/{{args.NAME}}"}
