{{> job job="validation"}}
      containers:
        - name: validate
          {{> job-container}}
          command: [sh, /etc/kplan/validate.sh]
          env:
            {{> env}}
            - { name: SERVERS, value: "{{params.REPLICAS}}" }
            - name: PASSWORD
              valueFrom: { secretKeyRef: { name: "{{instance.name}}-client", key: password } }
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
      volumes:
        - name: scripts
          configMap: { name: "{{instance.name}}-jobs" }
