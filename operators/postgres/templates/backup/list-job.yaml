{{> backup/backup-job name="list-backups" script="list" disk=false env=(pick args "FROM")}}
