apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "{{instance.name}}-backups"
spec:
  accessModes: [ReadWriteOnce]
  {{#if params.STORAGE_CLASS}}
  storageClassName: {{params.STORAGE_CLASS}}
  {{/if}}
  resources:
    requests: { storage: "{{params.BACKUP_DISK_SIZE}}" }
