{{! Runs the script named job. backups (on claim) and data (of server 0) are "read", "write" or false. Ends in env. }}
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{instance.name}}-{{job}}"
spec:
  backoffLimit: 0
  # Even a finished pod keeps a claim from being deleted. The run records the result and the log's end.
  ttlSecondsAfterFinished: {{ternary data 0 86400}}
  template:
    metadata:
      labels:
        {{> labels component=job}}
    spec:
      restartPolicy: Never
      {{> pod}}
      {{#if (and (eq job "try-settings") params.PRIORITY_CLASS)}}
      priorityClassName: {{params.PRIORITY_CLASS}}
      {{/if}}
      {{#if (eq job "backup")}}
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
        - name: config
          configMap: {name: "{{instance.name}}-jobs"}
        {{#if backups}}
        - name: backups
          persistentVolumeClaim: {claimName: "{{claim}}"}
        {{/if}}
        {{#if data}}
        - name: data
          persistentVolumeClaim: {claimName: "data-{{instance.name}}-0"}
        {{/if}}
      containers:
        - name: {{job}}
          command: [bash, "/etc/kplan/{{job}}.sh"]
          {{#if (eq job "try-settings")}}
          resources:
            {{> trial-resources}}
          {{else}}
          resources: {{resources}}
          {{/if}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan}
            {{#if backups}}
            - name: backups
              mountPath: /backups
              readOnly: {{eq backups "read"}}
            {{/if}}
            {{#if data}}
            - name: data
              mountPath: /data
              readOnly: {{eq data "read"}}
            {{/if}}
          {{> container}}
