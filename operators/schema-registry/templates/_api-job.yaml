{{> job job=job}}
      containers:
        - name: "{{job}}"
          {{> container image=params.IMAGE kafka=false}}
          command: [bash, /etc/kplan/api.sh]
          args: {{arguments}}
          resources: {{params.JOB_RESOURCES}}
          env:
            - { name: REGISTRY_HOST, value: "{{instance.name}}" }
      volumes:
        - name: scripts
          configMap: { name: "{{instance.name}}-scripts" }
