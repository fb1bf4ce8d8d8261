{{> job job="try-settings"}}
      containers:
        - name: try-settings
          {{> job-container}}
          # Script and settings come inline, because the ConfigMap still holds those of the running servers.
          command: [sh, -c, {{file "try-settings.sh"}} ]
          env:
            {{> env}}
            {{> client-commands}}
            - name: SETTINGS
              value: |
                {{> settings}}
          volumeMounts:
            - { name: scratch, mountPath: /data/db }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: scratch, emptyDir: {} }
