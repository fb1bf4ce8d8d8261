{{> job job="try-settings"}}
      {{#if params.PRIORITY_CLASS}}
      priorityClassName: {{params.PRIORITY_CLASS}}
      {{/if}}
      containers:
        - name: try-settings
          {{> container image=params.IMAGE}}
          command: [sh, /etc/kplan/try-settings.sh]
          resources:
            {{> trial-resources}}
          env:
            {{> env}}
            {{> server-env}}
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: scratch, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scripts
          configMap: { name: "{{instance.name}}-jobs" }
        - { name: scratch, emptyDir: {} }
