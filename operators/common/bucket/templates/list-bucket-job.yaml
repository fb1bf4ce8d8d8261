{{> job name="list-backups" holdsClaim=false}}
      initContainers:
        {{> s3-init}}
      containers:
        - name: list
          {{> container}}
          command: [bash, -c, 'source /etc/bucket/bucket.sh; list_backups "$FROM"; echo "BACKUPS=$BACKUPS" >/dev/termination-log']
          resources: {{params.JOB_RESOURCES}}
          env:
            {{> bucket-env}}
            - {name: FROM, value: "{{args.FROM}}"}
          volumeMounts:
            {{> bucket-mounts}}
      volumes:
        {{> bucket-volumes}}
