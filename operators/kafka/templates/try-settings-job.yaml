{{> job name="try-settings" holdsClaim=false}}
      # The trial server goes by the first broker's name, which the certificate has.
      hostAliases:
        - ip: 127.0.0.1
          hostnames: ["{{instance.name}}-broker-0.{{instance.name}}-brokers.{{instance.namespace}}.svc"]
      {{> server-pod server=variables.servers.broker trial=true}}
            - {name: INSTANCE, value: "{{instance.name}}"}
            - {name: NAMESPACE, value: "{{instance.namespace}}"}
            - {name: BROKERS, value: "{{params.BROKERS}}"}
            - name: CONTROLLERS_WITH_TLS
              value: "{{ternary (and params.SEPARATE_CONTROLLERS variables.internalTls) params.CONTROLLERS 0}}"
            - {name: EXTERNAL_HOSTS, value: "{{join variables.externalHosts " "}}"}
            - {name: TRUSTED_NOW, value: "{{outputs.sets.authorities}}"}
            - {name: METRICS, value: "{{params.METRICS}}"}
          command: [bash, /etc/kplan/kafka/try-settings.sh]
          # The server's memory limit, but a Job's requests: a node that is full of servers must still have room for it.
          resources:
            requests: {{default params.JOB_RESOURCES.requests (dict)}}
            limits: {{merge (omit (default params.JOB_RESOURCES.limits (dict)) "memory") (pick (default params.RESOURCES.limits (dict)) "memory")}}
