{{! A Job that runs files/jobs/NAME.sh. Takes name, and secrets to mount by folder. The caller goes on with the args. }}
{{> job name=name holdsClaim=false}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - {name: config, configMap: {name: "{{instance.name}}-jobs"} }
        {{#if variables.tls}}
        # Without the servers' key.
        - name: tls
          secret:
            secretName: {{variables.caSecret}}
            items: [{key: ca.crt, path: ca.crt}]
            optional: true
        {{/if}}
        {{#each secrets as |secret folder|}}
        {{#if secret}}
        - {name: "{{folder}}", secret: {secretName: "{{secret}}"} }
        {{/if}}
        {{/each}}
      containers:
        - name: {{name}}
          {{> container}}
          resources: {{params.JOB_RESOURCES}}
          env:
            - {name: BOOTSTRAP, value: "{{variables.bootstrap}}:9091"}
            {{> login-env component="job"}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan/kafka}
            {{#if variables.tls}}
            - {name: tls, mountPath: /etc/kplan/tls}
            {{/if}}
            {{#each secrets as |secret folder|}}
            {{#if secret}}
            - {name: "{{folder}}", mountPath: "/etc/kplan/{{folder}}"}
            {{/if}}
            {{/each}}
          command: [bash, "/etc/kplan/kafka/{{name}}.sh"]
