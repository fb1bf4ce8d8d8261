{{#if (eq run.plan "restore")}}
{{! Loading it would take a server's memory once more, which a restore should not have to find. }}
{{> jobs/backup-job name="check-backup" command="check" inBucket=(eq variables.backupStore "bucket") from=args.FROM backup=args.NAME}}
{{else}}
{{> jobs/backup-job name="verify-backup" command="verify" inBucket=params.S3_BUCKET from="" backup=""}}
{{/if}}
