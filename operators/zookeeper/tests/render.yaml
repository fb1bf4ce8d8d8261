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
