{{> job job="commit"}}
      containers:
        - name: commit
          {{> job-container}}
          command: [sh, /etc/kplan/restore.sh, commit]
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: data, mountPath: /data }
      volumes:
        - name: scripts
          configMap: { name: "{{instance.name}}-jobs" }
        - name: data
          persistentVolumeClaim: { claimName: "data-{{instance.name}}-0" }
