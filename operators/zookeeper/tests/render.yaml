# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a new ensemble is founded at its full size
    steps:
      - render: { parameters: { REPLICAS: 5 }, outputs: { disks: { count: 0, ordinals: [] } } }
        assert:
          - { kind: StatefulSet, name: zookeeper-instance, that: object.spec.replicas == 5 }
          - { kind: ConfigMap, name: zookeeper-instance-founders, that: object.data.count == '5' }
          - { kind: NetworkPolicy, absent: true }

  - name: kept disks decide how many servers start first
    steps:
      - render: { outputs: { disks: { count: 5, ordinals: [0, 1, 2, 3, 4] } } }
        assert:
          - { kind: StatefulSet, name: zookeeper-instance, that: object.spec.replicas == 5 }

  - name: empty servers may not found an ensemble beside one that exists
    steps:
      - render: { outputs: { servers: { exist: true, count: 3 }, disks: { count: 3, ordinals: [0, 1, 2] } } }
        assert: &no-founders
          - { kind: ConfigMap, name: zookeeper-instance-founders, absent: true }
      - render: { outputs: { servers: { exist: false, count: 0 }, disks: { count: 3, ordinals: [2] } } }
        assert: *no-founders

  - name: a new leader that is slow to open its port is not left without followers
    steps:
      - render: {}
        assert:
          - kind: ConfigMap
            name: zookeeper-instance-config
            that: >-
              ['leaderConnectDelayDuringRetryMs=1000', 'leader.maxTimeToWaitForEpoch=2000']
              .all(setting, setting in object.data['zoo.cfg'].split('\n'))

  - name: the platform may assign the UIDs
    steps:
      - render: { platform: { assignsUids: true } }
        assert:
          - kind: StatefulSet
            name: zookeeper-instance
            that: "!['runAsUser', 'runAsGroup', 'fsGroup'].exists(key, key in object.spec.template.spec.securityContext)"

  - name: options reach the servers
    steps:
      - render:
          parameters:
            METRICS: true
            NETWORK_POLICY: true
            ANTI_AFFINITY: required
            IMAGE_PULL_SECRETS: [registry]
            POD_ANNOTATIONS: { example.com/scrape: 'true' }
            SERVER_CONFIG: { maxClientCnxns: 500 }
        assert:
          - kind: ConfigMap
            name: zookeeper-instance-config
            that: object.data['zoo.cfg'].endsWith('metricsProvider.httpPort=7000\nmaxClientCnxns=500\n')
          - kind: NetworkPolicy
            name: zookeeper-instance
            that: object.spec.ingress[2].ports.map(entry, entry.port) == [2181, 7000]
          - kind: StatefulSet
            name: zookeeper-instance
            that: >-
              object.spec.template.metadata.annotations['example.com/scrape'] == 'true'
              && object.spec.template.spec.imagePullSecrets[0].name == 'registry'
              && has(object.spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution)

  - name: running servers go to TLS and back one stage at a time, and a single server at once
    steps:
      - render:
          {
            parameters: { TLS: true },
            outputs: &three { servers: { exist: true, count: 3 }, disks: { count: 3, ordinals: [0, 1, 2] } },
          }
        assert: [{ task: next-stage, that: 'specs.map(each, each.tlsStage) == [1, 2, 3]' }]
      - render: { state: { tlsStage: 3 }, outputs: *three }
        assert: [{ task: next-stage, that: 'specs.map(each, each.tlsStage) == [2, 1, 0]' }]
      - render: { parameters: { TLS: true, REPLICAS: 1 }, outputs: *three }
        assert: [{ task: next-stage, that: spec.tlsStage == 3 }]
      - render: { outputs: *three }
        assert: [{ task: next-stage, absent: true }]

  - name: a stage of TLS that is stuck can be left the way it was entered
    steps:
      - render: { state: &stuck { tlsStage: 2, tlsLeaving: 1 }, outputs: *three }
        assert:
          - { task: turn-back, that: spec.tlsStage == 1 && spec.tlsLeaving == 2 }
          - { task: next-stage, that: spec.tlsStage == 0 }
      - render: { parameters: { TLS: true }, state: *stuck, outputs: *three }
        assert:
          - { task: turn-back, absent: true }
          - { task: next-stage, that: spec.tlsStage == 3 }

  - name: restart replaces every server, and the leader last
    steps:
      - render: { plan: restart }
        assert: [{ task: restart, that: "spec.all && 'leads' in spec.last && 'all-serve' in spec.before" }]

  - name: a backup is made whenever the way to the bucket changes
    steps:
      - render:
          parameters: { S3_BUCKET: old, S3_SECRET: s3, S3_OPTIONS: { force_path_style: true } }
          state: &saved { bucket: 'old kplan us-east-1 s3 rclone/rclone:1.73 force_path_style=true' }
        assert: [{ kind: Job, name: zookeeper-instance-backup, absent: true }]
      - render:
          parameters: { S3_BUCKET: old, S3_SECRET: typo, S3_OPTIONS: { force_path_style: true } }
          state: *saved
        assert: [{ kind: Job, name: zookeeper-instance-backup }]

  - name: FROM decides between the bucket and the claim
    steps:
      - render:
          plan: restore
          parameters: &bucket { S3_BUCKET: backups, S3_SECRET: s3 }
          args: { NAME: first }
          outputs: &in-bucket { verify: { ARCHIVE: shop/zk/20260101-020000-1a2b, NAME: first } }
        assert: &from-bucket
          - kind: Job
            name: zookeeper-instance-verify-backup
            that: &has-client object.spec.template.spec.volumes.exists(each, each.name == 's3-client')
          - { kind: Job, name: zookeeper-instance-stage, that: *has-client }
      - render: { plan: restore, parameters: *bucket, args: { FROM: shop/zk }, outputs: *in-bucket }
        assert: *from-bucket
      - render:
          plan: restore
          parameters: *bucket
          args: { FROM: zk }
          outputs: { verify: { ARCHIVE: zk, NAME: first } }
        assert:
          - kind: Job
            name: zookeeper-instance-verify-backup
            that: &has-claim object.spec.template.spec.volumes.exists(each, each.name == 'backups')
          - { kind: Job, name: zookeeper-instance-stage, that: *has-claim }

  - name: what would break the ensemble is refused
    steps:
      - render: { parameters: { REPLICAS: 4 } }
        expect: { error: REPLICAS }
      - render: { parameters: { DISK_SIZE: 5Gi }, previous: { DISK_SIZE: 10Gi } }
        expect: { error: DISK_SIZE cannot shrink }
      - render: { parameters: { SERVER_CONFIG: { server.9: 'elsewhere:2888:3888' } } }
        expect: { error: which the package owns }
      - render: { plan: restore, args: { NAME: ../other/backup } }
        expect: { error: NAME }
      - render: { parameters: { TLS: true, SERVER_CONFIG: { enforce.auth.enabled: false } } }
        expect: { error: The package owns those }
