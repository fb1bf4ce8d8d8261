apiVersion: batch/v1
kind: Job
metadata:
  name: "{{instance.name}}-try-settings"
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        {{> labels component="try-settings"}}
    spec:
      restartPolicy: Never
      {{> pod-basics}}
      {{#if params.PRIORITY_CLASS}}
      priorityClassName: {{params.PRIORITY_CLASS}}
      {{/if}}
      # The trial server goes by the first broker's name, which the certificate has.
      hostAliases:
        - ip: 127.0.0.1
          hostnames: ["{{instance.name}}-broker-0.{{instance.name}}-brokers.{{instance.namespace}}.svc"]
      containers:
        - name: try-settings
          {{> container-basics}}
          command: [bash, /etc/kplan/kafka/try-settings.sh]
          resources:
            {{> trial-resources}}
          env:
            - {name: INSTANCE, value: "{{instance.name}}"}
            - {name: NAMESPACE, value: "{{instance.namespace}}"}
            - {name: BROKERS, value: "{{params.BROKERS}}"}
            - name: CONTROLLERS_WITH_TLS
              value: "{{ternary (and params.SEPARATE_CONTROLLERS params.INTERNAL_TLS) params.CONTROLLERS 0}}"
            - {name: TRUSTED_NOW, value: "{{outputs.brokers.authorities}}"}
            - {name: METRICS, value: "{{params.METRICS}}"}
            - name: INTERNAL_PROTOCOL
              value: {{ternary params.INTERNAL_TLS "SASL_SSL" "SASL_PLAINTEXT"}}
            {{> client-env}}
            {{> jvm-env}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/kplan/kafka}
            {{> certificate-mounts component="broker" tls=params.TLS_SECRET}}
      volumes:
        - {name: data, emptyDir: {} }
        - {name: tmp, emptyDir: {} }
        - name: config
          configMap: {name: "{{instance.name}}-jobs"}
        {{> certificate-volumes component="broker" tls=params.TLS_SECRET}}
