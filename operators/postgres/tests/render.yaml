# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1

x-state: &running
  primary: postgres-instance-1
  term: 7
  timeline: 3
  from: 00000002-0000000003000000
  major: '18'
  quorum: { servers: 3, acks: 1 }
  proven: { servers: 3, acks: 1 }

tests:
  - name: the read-write Service and the record follow the state
    steps:
      - render: { plan: announce, state: *running }
        assert:
          - kind: Service
            name: postgres-instance-rw
            that: object.spec.selector['statefulset.kubernetes.io/pod-name'] == 'postgres-instance-1'
          - kind: ConfigMap
            name: postgres-instance-record
            that: object.data.record == '8 postgres-instance-1 3 00000002-0000000003000000 3 1'

  - name: the platform may assign the UIDs
    steps:
      - render: { platform: { assignsUids: true }, state: *running }
        assert:
          - kind: StatefulSet
            name: postgres-instance
            that: "!['runAsUser', 'runAsGroup', 'fsGroup'].exists(key, key in object.spec.template.spec.securityContext)"

  - name: only a primary that can switch over holds up a drain
    steps:
      - render: { parameters: { SWITCH_ON_CORDON: true } }
        assert:
          - {
              kind: PodDisruptionBudget,
              name: postgres-instance-primary,
              that: object.spec.minAvailable == 1,
            }
          - { kind: PodDisruptionBudget, name: postgres-instance, that: object.spec.minAvailable == 1 }
      - render: { parameters: { SWITCH_ON_CORDON: true, REPLICAS: 1 } }
        assert: &no-budget
          - { kind: PodDisruptionBudget, name: postgres-instance-primary, absent: true }
      - render: {}
        assert: *no-budget

  - name: what would break replication or lose commits is refused
    steps:
      - render: { parameters: { SYNCHRONOUS_STANDBYS: 3 } }
        expect: { error: must be less than REPLICAS }
      - render: { parameters: { SERVER_CONFIG: { fsync: 'off' } } }
        expect: { error: cannot set fsync }
      - render: { parameters: { SERVER_CONFIG: { FSYNC: 'off' } } }
        expect: { error: SERVER_CONFIG }
      - render: { parameters: { SERVER_CONFIG: { synchronous_commit: local } } }
        expect: { error: must be on or remote_apply }
      - render: { parameters: { SERVER_CONFIG: { work_mem: "4MB'\nfsync = 'off" } } }
        expect: { error: SERVER_CONFIG }
      - render: { parameters: { MAX_DISK_SIZE: 1Gi } }
        expect: { error: cannot be less than DISK_SIZE }
