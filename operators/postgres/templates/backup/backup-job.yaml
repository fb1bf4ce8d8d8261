{{> backup/backup-job name="backup" script="backup" disk=false env=(dict "BACKUPS_KEPT" params.BACKUPS_KEPT)}}
