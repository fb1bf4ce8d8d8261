{{! Runs files/jobs/SCRIPT.sh, and ends in env. With `data` it mounts server 0's disk, and with `tls` the Secret whose
    name ends so. `store` is where the backups are: "bucket", "claim" or "". }}
{{> job name=script holdsClaim=(or data (eq store "claim"))}}
      {{#if (eq script "backup")}}
      # The disk that it reads can be mounted on one node only.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {statefulset.kubernetes.io/pod-name: "{{instance.name}}-0"}
      {{/if}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - {name: config, configMap: {name: "{{instance.name}}-jobs"} }
        {{#if data}}
        - {name: data, persistentVolumeClaim: {claimName: "data-{{instance.name}}-0"} }
        {{/if}}
        {{#if tls}}
        - {name: tls, secret: {secretName: "{{instance.name}}-{{tls}}"} }
        {{/if}}
        {{#if (eq store "claim")}}
        - {name: backups, persistentVolumeClaim: {claimName: "{{variables.backupClaim}}"} }
        {{else if (eq store "bucket")}}
        {{> bucket-volumes}}
      initContainers:
        {{> s3-init}}
        {{/if}}
      containers:
        - name: {{script}}
          {{> container}}
          command: [bash, "/etc/kplan/{{script}}.sh"]
          {{#if (contains (list "try-settings" "backup" "verify-backup") script)}}
          # A server's memory limit, but a Job's requests: a node that is full of servers must still have room for it.
          resources:
            requests: {{default params.JOB_RESOURCES.requests (dict)}}
            limits: {{merge (omit (default params.JOB_RESOURCES.limits (dict)) "memory") (pick (default params.RESOURCES.limits (dict)) "memory")}}
          {{else}}
          resources: {{params.JOB_RESOURCES}}
          {{/if}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan}
            {{#if data}}
            - {name: data, mountPath: /data, readOnly: {{eq script "backup"}} }
            {{/if}}
            {{#if tls}}
            - {name: tls, mountPath: /etc/tls}
            {{/if}}
            {{#if (eq store "claim")}}
            - {name: backups, mountPath: /backups, readOnly: {{ne script "backup"}} }
            {{else if (eq store "bucket")}}
            {{> bucket-mounts}}
            {{/if}}
          env:
            {{> env}}
            {{#if (eq store "claim")}}
            - {name: BACKUPS_KEPT, value: "{{params.BACKUPS_KEPT}}"}
            {{else if (eq store "bucket")}}
            {{> bucket-env}}
            {{/if}}
