# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: KeyDB does not call out, and denies every way to Lua
    steps:
      - render: { instance: db }
        assert:
          - {
              kind: ConfigMap,
              name: db-config,
              that: "object.data['server.conf'].contains('enable-motd no')",
            }
          - kind: StatefulSet
            name: db
            that: >-
              object.spec.template.spec.containers[0].env.exists(e, e.name == 'CLIENT_COMMANDS'
              && ['-@scripting', '-keydb.cron', '-rreplay'].all(rule, e.value.contains(rule)))

  - name: Valkey gets none of KeyDB's settings
    steps:
      - render:
          instance: db
          parameters:
            SERVER: valkey
            SERVER_CONFIG: { activedefrag: true, hz: 20, save: '', oom-score-adj-values: [0 1 2] }
        assert:
          - kind: ConfigMap
            name: db-config
            that: >-
              !object.data['server.conf'].contains('motd')
              && object.data['server.conf'].endsWith('activedefrag yes\nhz 20\noom-score-adj-values 0 1 2\nsave ""\n')

  - name: placement follows the parameters, and the platform may assign the UIDs
    steps:
      - render:
          instance: db
          platform: { assignsUids: true }
          parameters: { ANTI_AFFINITY: required, IMAGE_PULL_SECRETS: [mirror], PRIORITY_CLASS: high }
        assert:
          - kind: StatefulSet
            name: db
            that: >-
              [object.spec.template.spec].all(pod, !has(pod.securityContext.runAsUser) && !has(pod.securityContext.fsGroup)
              && has(pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution)
              && pod.imagePullSecrets[0].name == 'mirror' && pod.priorityClassName == 'high')

  - name: what cannot work is refused
    steps:
      - render: { parameters: { MODE: multimaster, REPLICAS: 2, SERVER: valkey } }
        expect: { error: Valkey has no multimaster mode }
      - render: { parameters: { REPLICAS: 2 } }
        expect: { error: A standalone Instance has one server }
      - render: { parameters: { SERVER_CONFIG: { requirepass: x } } }
        expect: { error: which the package owns }
      - render: { parameters: { SERVER_CONFIG: { hz: "1\nport 1" } } }
        expect: { error: SERVER_CONFIG }
      - render: { parameters: { DISK_SIZE: 1Gi }, previous: { DISK_SIZE: 2Gi } }
        expect: { error: Disks cannot shrink }
      - render: { plan: restore, args: { NAME: ../other } }
        expect: { error: NAME }
      - render: { parameters: { MODE: replicated, REPLICAS: 3 } }
        expect: { error: needs SERVER=valkey }
      - render:
          parameters:
            { MODE: replicated, REPLICAS: 3, SERVER: valkey, SERVER_CONFIG: { min-replicas-to-write: 0 } }
        expect: { error: Failover depends on those }
      - render: { parameters: { TLS: true, SERVER_CONFIG: { tls-port: 1 } } }
        expect: { error: use SERVER_CERTIFICATE }
      - render:
          parameters:
            { MODE: multimaster, REPLICAS: 2, APPEND_ONLY: false, SERVER_CONFIG: { save: '' }, TLS: true }
          previous: { TLS: false }
        expect: { error: they would lose their data }

  - name: a grace is never shorter than a mounted Secret takes to arrive
    steps:
      - render: { plan: rotate-password, parameters: { PASSWORD_GRACE: 1s } }
        assert: [{ task: grace, that: spec.duration == '100s' }]
      - render: { plan: rotate-password, parameters: { PASSWORD_GRACE: 5m } }
        assert: [{ task: grace, that: spec.duration == '300s' }]

  - name: FROM names the bucket with a slash, and the claim without one
    steps:
      - render:
          {
            plan: list-backups,
            parameters: &bucket { S3_BUCKET: backups, S3_SECRET: s3 },
            args: { FROM: old },
          }
        assert: [{ kind: Job, that: "object.spec.template.spec.volumes.exists(v, v.name == 'backups')" }]
      - render: { plan: list-backups, parameters: *bucket, args: { FROM: shop/old } }
        assert: [{ kind: Job, that: "object.spec.template.spec.volumes.all(v, v.name != 'backups')" }]
