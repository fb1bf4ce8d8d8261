{{! A Job that runs the script named job. Takes secrets, those to mount by folder. The caller goes on with the args. }}
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{instance.name}}-{{job}}"
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        {{> labels component=job}}
    spec:
      restartPolicy: Never
      {{> pod-basics}}
      volumes:
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-jobs"}
        {{#if params.TLS_SECRET}}
        # Without the servers' key.
        - name: tls
          secret:
            secretName: {{params.TLS_SECRET}}
            items: [{key: ca.crt, path: ca.crt}]
            optional: true
        {{/if}}
        {{#each secrets as |secret folder|}}
        {{#if secret}}
        - name: {{folder}}
          secret: {secretName: "{{secret}}"}
        {{/if}}
        {{/each}}
      containers:
        - name: {{job}}
          {{> container-basics}}
          resources: {{params.JOB_RESOURCES}}
          env:
            - name: BOOTSTRAP
              value: "{{instance.name}}-bootstrap.{{instance.namespace}}.svc:9091"
            {{> internal-env}}
            {{> client-env}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan/kafka}
            {{#if params.TLS_SECRET}}
            - {name: tls, mountPath: /etc/kplan/tls}
            {{/if}}
            {{#each secrets as |secret folder|}}
            {{#if secret}}
            - {name: "{{folder}}", mountPath: "/etc/kplan/{{folder}}"}
            {{/if}}
            {{/each}}
          command: [bash, "/etc/kplan/kafka/{{job}}.sh"]
