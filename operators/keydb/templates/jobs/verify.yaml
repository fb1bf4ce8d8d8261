{{> jobs/backup-job name="verify-backup" command="verify" inBucket=params.S3_BUCKET from="" backup=""}}
