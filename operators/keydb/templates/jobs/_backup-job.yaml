{{! Runs a command of backup.sh, on the bucket or on the claim. }}
{{> job name=name holdsClaim=(or (eq command "stage") (not inBucket))}}
      {{#if inBucket}}
      initContainers:
        {{> s3-init}}
      {{else}}
      # A restore mounts the backups together with the first server's disk, so both belong in one zone.
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { statefulset.kubernetes.io/pod-name: "{{instance.name}}-0" }
      {{/if}}
      containers:
        - name: {{command}}
          {{> container}}
          command: [{{ternary inBucket "bash" "sh"}}, /etc/kplan/backup.sh, "{{command}}"]
          {{#if (eq command "verify")}}
          resources:
            {{> jobs/trial-resources}}
          {{else}}
          resources: {{params.JOB_RESOURCES}}
          {{/if}}
          env:
            {{> env}}
            - { name: FROM, value: "{{from}}" }
            - { name: BACKUP, value: "{{backup}}" }
            {{#if (eq command "save")}}
            - { name: SOURCE, value: "{{default state.primary (concat instance.name "-0")}}.{{instance.name}}-peers.{{variables.domain}}" }
            {{> from-secret name="INTERNAL_PASSWORD" secret="internal" key="internal-password"}}
            {{/if}}
            {{#if inBucket}}
            - { name: STORE, value: /etc/bucket/bucket.sh }
            {{> bucket-env}}
            {{else}}
            - { name: STORE, value: /etc/kplan/claim.sh }
            - { name: BACKUPS_KEPT, value: "{{params.BACKUPS_KEPT}}" }
            {{/if}}
          volumeMounts:
            - { name: scripts, mountPath: /etc/kplan }
            - { name: scratch, mountPath: /tmp }
            - { name: "{{ternary (eq command "stage") "data" "scratch"}}", mountPath: /data }
            {{#if params.TLS}}
            - { name: tls, mountPath: /etc/kplan-tls }
            {{/if}}
            {{#if inBucket}}
            {{> bucket-mounts}}
            {{else}}
            - { name: backups, mountPath: /backups, readOnly: {{ne command "save"}} }
            {{/if}}
      volumes:
        - { name: scripts, configMap: { name: "{{instance.name}}-jobs" } }
        - { name: scratch, emptyDir: {} }
        {{#if (eq command "stage")}}
        - { name: data, persistentVolumeClaim: { claimName: "data-{{instance.name}}-0" } }
        {{/if}}
        {{#if params.TLS}}
        {{> jobs/ca-volume}}
        {{/if}}
        {{#if inBucket}}
        {{> bucket-volumes}}
        {{else}}
        - { name: backups, persistentVolumeClaim: { claimName: "{{variables.backupClaim}}" } }
        {{/if}}
