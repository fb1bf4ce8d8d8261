{{> job job="backup"}}
      # A restore mounts the backups together with the first server's disk, so both belong in one zone.
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { statefulset.kubernetes.io/pod-name: "{{instance.name}}-0" }
      containers:
        - name: backup
          {{> job-container}}
          command: [sh, /etc/kplan/backup.sh]
          env:
            {{> env}}
            - { name: BACKUP, value: "{{args.NAME}}" }
            - { name: KEEP, value: "{{params.BACKUPS_KEPT}}" }
            - name: INTERNAL_PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-internal", key: internal-password } }
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: backups, mountPath: /backups }
      volumes:
        {{> backup-volumes}}
