# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: one switch encrypts everything, and a reinstall opens the kept disks and leaves none of them out
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - apply: [{ apiVersion: v1, kind: Secret, metadata: { name: users }, stringData: { shop: secret-one } }]
      - install:
          parameters:
            <<: &two { BROKERS: 2, CONTROLLERS: 1, REPLICATION_FACTOR: 1, SHUTDOWN_TIME: 10s }
            TOPICS: [{ name: orders, partitions: 2 }]
            TLS: true
            AUTHENTICATION: scram-sha-512
            USERS_SECRET: users
            EXTERNAL_HOST: kafka-{id}.shop.example
            EXTERNAL_NODE_PORT: 30060
        assert:
          - { kind: Secret, name: kafka-instance-ca, that: "object.data.map(key, key) == ['ca.crt']" }
      - exec: { pod: kafka-instance-broker-1, command: [grep, protocol.map, /tmp/kafka/server.properties] }
        expect: { output: 'CLIENT:SASL_SSL,EXTERNAL:SASL_SSL,INTERNAL:SASL_SSL,CONTROLLER:SASL_SSL' }
      - update: { parameters: { TLS: false }, reset: [EXTERNAL_HOST, EXTERNAL_NODE_PORT] }
        expect: { state: FAILED, error: cannot be switched off }
      - uninstall: {}
        assert:
          - { kind: Pod, absent: true, within: 2m }
      - install: { parameters: { <<: *two, BROKERS: 1 } }
        expect: { state: FAILED, error: disks of an earlier installation }
        assert:
          - { kind: PersistentVolumeClaim, that: size(objects) == 2 }
      - update: { parameters: { BROKERS: 2, DISK_SIZE: 11Gi } }
        assert:
          - kind: PersistentVolumeClaim
            that: objects.all(claim, claim.status.capacity.storage == '11Gi')
      - name: before
        exec: { pod: kafka-instance-broker-1, command: ['true'] }
        outputs: { SINCE: pod.metadata.creationTimestamp }
      - trigger: { plan: restart }
        assert:
          - kind: Pod
            selector: { app.kubernetes.io/component: broker }
            that: size(objects) == 2 && objects.all(each, each.metadata.creationTimestamp > outputs.before.SINCE)
      - name: the topic is still there
        update: { parameters: { TOPICS: [{ name: orders, partitions: 1 }] } }
        expect: { state: FAILED, error: Topic orders has 2 partitions }
