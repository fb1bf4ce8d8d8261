{{> job name="validation" holdsClaim=false}}
      containers:
        - name: validate
          {{> container}}
          command: [sh, /etc/kplan/validate.sh]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> env}}
            - { name: SERVERS, value: "{{params.REPLICAS}}" }
            {{> from-secret name="PASSWORD" secret="client" key="password"}}
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/kplan-tls }
            {{/if}}
      volumes:
        - { name: scripts, configMap: { name: "{{instance.name}}-jobs" } }
        {{#if params.TLS}}
        {{> jobs/ca-volume}}
        {{/if}}
