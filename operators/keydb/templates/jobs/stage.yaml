{{> jobs/backup-job name="stage" command="stage" inBucket=variables.fromBucket from=outputs.check.ARCHIVE backup=outputs.check.NAME}}
