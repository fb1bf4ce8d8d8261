# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a reinstall opens the kept disks, and leaves none of them out
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install:
          parameters:
            BROKERS: 2
            CONTROLLERS: 1
            REPLICATION_FACTOR: 1
            SHUTDOWN_TIME: 10s
            TOPICS: [{ name: orders, partitions: 2 }]
      - uninstall: {}
        assert:
          - { kind: Pod, absent: true, within: 2m }
      - install: { parameters: { BROKERS: 1, CONTROLLERS: 1, REPLICATION_FACTOR: 1, SHUTDOWN_TIME: 10s } }
        expect: { state: FAILED, error: disks of an earlier installation }
        assert:
          - { kind: PersistentVolumeClaim, that: size(objects) == 2 }
      - update: { parameters: { BROKERS: 2, DISK_SIZE: 11Gi } }
        assert:
          - {
              kind: PersistentVolumeClaim,
              that: "objects.all(claim, claim.status.capacity.storage == '11Gi')",
            }
      - name: the topic is still there
        update: { parameters: { TOPICS: [{ name: orders, partitions: 1 }] } }
        expect: { state: FAILED, error: Topic orders has 2 partitions }
