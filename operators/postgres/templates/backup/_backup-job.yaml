{{! Runs the script of that name in files/backup, with the variables in env. With disk, the caller adds a volume of that name. }}
{{> job name=name holdsClaim=disk}}
      initContainers:
        {{> s3-init}}
      containers:
        - name: {{script}}
          {{> container}}
          command: [bash, "/etc/backup/{{script}}.sh"]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> client-env}}
            {{> backup/archive-env}}
            - {name: PGDATA, value: /var/lib/postgresql/data}
            - {name: LAST_ARCHIVE, value: "{{default state.archive ""}}"}
            - {name: MAX_PREPARED, value: "{{default params.SERVER_CONFIG.max_prepared_transactions 0}}"}
            {{#each env as |value variable|}}
            - {name: "{{variable}}", value: "{{value}}"}
            {{/each}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: scripts, mountPath: /etc/backup}
            - {name: ca, mountPath: /etc/ca}
            {{> s3-mounts}}
            {{#if disk}}
            - {name: disk, mountPath: /var/lib/postgresql}
            {{/if}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - {name: scripts, configMap: {name: "{{instance.name}}-backup"} }
        {{> client-volume}}
        {{> s3-volumes}}
