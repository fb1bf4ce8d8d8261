{{> job job="verify"}}
      containers:
        - name: verify
          {{> job-container}}
          command: [sh, /etc/kplan/restore.sh, verify]
          env:
            {{> env}}
            - { name: BACKUP, value: "{{args.NAME}}" }
            - { name: FROM, value: "{{default args.FROM instance.name}}" }
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: backups, mountPath: /backups, readOnly: true }
      volumes:
        {{> backup-volumes}}
