{{> backup/backup-job name="restore" script="stage" disk=true env=(dict "ARCHIVE" outputs.choose.ARCHIVE "TIME" args.TIME)}}
        - name: disk
          persistentVolumeClaim: {claimName: "data-{{instance.name}}-0"}
