{{> job name="topic" holdsClaim=false}}
      containers:
        - name: topic
          image: {{params.TOOLS_IMAGE}}
          {{> container-basics}}
          command: [bash, /etc/kplan/topic.sh]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> kafka-env}}
            - { name: MAY_CREATE, value: "{{#if previous}}false{{else}}true{{/if}}" }
          volumeMounts:
            - { name: files, mountPath: /etc/kplan }
            - { name: kafka-access, mountPath: /etc/kafka-access }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: files, configMap: { name: "{{instance.name}}-job-files" } }
        {{> kafka-volumes}}
