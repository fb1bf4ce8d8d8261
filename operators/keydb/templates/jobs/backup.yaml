{{> jobs/backup-job name="backup" command="save" inBucket=params.S3_BUCKET from="" backup=args.NAME}}
