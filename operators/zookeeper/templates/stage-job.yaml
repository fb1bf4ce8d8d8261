{{> job job="stage" backups="read" claim=outputs.backups.claim data="write" resources=params.JOB_RESOURCES}}
            - {name: BACKUP, value: "/backups/{{default args.FROM instance.name}}/{{args.NAME}}"}
