{{> job job="topic"}}
      containers:
        - name: topic
          {{> container image=params.TOOLS_IMAGE kafka=true}}
          command: [bash, /etc/kplan/topic.sh]
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> kafka-env}}
      volumes:
        {{> kafka-volumes}}
