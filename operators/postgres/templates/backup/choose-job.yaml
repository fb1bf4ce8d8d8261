{{> backup/backup-job name="choose-backup" script="choose" disk=false env=args}}
