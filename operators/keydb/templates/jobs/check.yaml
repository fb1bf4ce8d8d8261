{{> jobs/backup-job name="check-backup" command="check" inBucket=variables.fromBucket from=args.FROM backup=args.NAME}}
