apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "{{instance.name}}-backups"
  labels:
    {{> labels component="backups"}}
spec:
  {{> claim-spec size=params.BACKUP_DISK_SIZE}}
