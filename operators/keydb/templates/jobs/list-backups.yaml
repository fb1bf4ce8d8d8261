{{> jobs/backup-job name="list-backups" command="list" inBucket=(eq variables.backupStore "bucket") from=args.FROM backup=""}}
