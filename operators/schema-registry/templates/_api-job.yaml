{{! A Job that runs files/jobs/NAME.sh as a client of the Service. }}
{{> job name=name holdsClaim=false}}
      containers:
        - name: "{{name}}"
          image: {{variables.image}}
          {{> container-basics}}
          command: [bash, "/etc/kplan/{{name}}.sh"]
          args: {{arguments}}
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> api-env}}
          volumeMounts:
            - { name: files, mountPath: /etc/kplan }
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/registry-tls }
            {{/if}}
      volumes:
        - { name: files, configMap: { name: "{{instance.name}}-job-files" } }
        {{#if params.TLS}}
        - { name: tls, secret: { secretName: "{{instance.name}}-ca" } }
        {{/if}}
