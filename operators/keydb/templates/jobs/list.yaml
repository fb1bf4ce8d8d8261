{{> jobs/backup-job name="list-backups" command="list" inBucket=variables.fromBucket from=args.FROM backup=""}}
