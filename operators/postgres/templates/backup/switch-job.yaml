{{> backup/backup-job name="switch-data" script="switch" disk=true env=(dict)}}
        - name: disk
          persistentVolumeClaim: {claimName: "data-{{instance.name}}-0"}
