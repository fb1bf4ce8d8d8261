{{> job name="try-settings" holdsClaim=false}}
      containers:
        - name: try-settings
          {{> container}}
          command: [sh, /etc/kplan/try-settings.sh]
          resources:
            {{> jobs/trial-resources}}
          env:
            {{> env}}
            {{> server-env}}
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: scratch, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/kplan-tls }
            {{/if}}
      volumes:
        - { name: scripts, configMap: { name: "{{instance.name}}-jobs" } }
        - { name: scratch, emptyDir: {} }
        {{#if params.TLS}}
        - { name: tls, secret: { secretName: "{{instance.name}}-trial-tls" } }
        {{/if}}
