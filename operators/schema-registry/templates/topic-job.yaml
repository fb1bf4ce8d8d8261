{{> job job="topic"}}
      containers:
        - name: topic
          {{> container image=params.TOOLS_IMAGE kafka=true}}
          command: [bash, /etc/kplan/topic.sh]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> kafka-env}}
            - { name: MAY_CREATE, value: "{{#if previous}}false{{else}}true{{/if}}" }
      volumes:
        {{> kafka-volumes}}
