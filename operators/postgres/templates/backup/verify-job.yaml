{{> backup/backup-job name="verify-backup" script="verify" disk=true env=(dict)}}
        # Kubernetes deletes this claim with the pod, however the run ends.
        - name: disk
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes: [ReadWriteOnce]
                {{#if params.STORAGE_CLASS}}
                storageClassName: {{params.STORAGE_CLASS}}
                {{/if}}
                resources: {requests: {storage: "{{variables.diskSize}}"} }
