- name: scripts
  configMap: { name: "{{instance.name}}-jobs" }
- name: backups
  persistentVolumeClaim:
    claimName: {{default params.BACKUP_CLAIM (concat instance.name "-backups")}}
