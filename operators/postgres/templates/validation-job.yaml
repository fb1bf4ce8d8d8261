{{> job name="validation" holdsClaim=false}}
      containers:
        - name: validation
          {{> container}}
          command: [bash, -c, {{file "validation.sh"}} ]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> client-env}}
            - {name: READ_HOST, value: "{{instance.name}}-ro.{{variables.domain}}"}
            - {name: DOMAIN, value: "{{instance.name}}-pods.{{variables.domain}}"}
            - {name: INSTANCE, value: "{{instance.name}}"}
            - {name: REPLICAS, value: "{{state.quorum.servers}}"}
          volumeMounts:
            - {name: ca, mountPath: /etc/ca}
      volumes:
        {{> client-volume}}
