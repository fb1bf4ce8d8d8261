apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "{{instance.name}}-backups"
  labels:
    {{> labels component="backups"}}
spec:
  accessModes: [ReadWriteOnce]
  {{#if params.STORAGE_CLASS}}
  storageClassName: {{params.STORAGE_CLASS}}
  {{/if}}
  resources:
    requests: {storage: "{{params.BACKUP_DISK_SIZE}}"}
