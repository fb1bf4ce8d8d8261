{{> job job="stage"}}
      containers:
        - name: stage
          {{> job-container}}
          command: [sh, /etc/kplan/restore.sh, stage]
          env:
            - { name: BACKUP, value: "{{args.NAME}}" }
            - { name: FROM, value: "{{default args.FROM instance.name}}" }
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: backups, mountPath: /backups, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        {{> backup-volumes}}
        - name: data
          persistentVolumeClaim: { claimName: "data-{{instance.name}}-0" }
