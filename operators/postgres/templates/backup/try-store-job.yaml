{{> job name="try-store" holdsClaim=false}}
      initContainers:
        {{> s3-init}}
      containers:
        - name: try-store
          {{> container}}
          command: [bash, /etc/backup/try-store.sh]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> backup/archive-env}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: scripts, mountPath: /etc/backup}
            {{> s3-mounts}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - {name: scripts, configMap: {name: "{{instance.name}}-backup"} }
        {{> s3-volumes}}
