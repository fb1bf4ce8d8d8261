{{> jobs/backup-job name="stage" command="stage" inBucket=(eq variables.backupStore "bucket") from=args.FROM backup=args.NAME}}
