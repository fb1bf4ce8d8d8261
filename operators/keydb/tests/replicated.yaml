# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1

x-election: &election
  plan: elect
  instance: db
  parameters: { SERVER: valkey, MODE: replicated, REPLICAS: 3 }
  state: { primary: db-0, process: a0, term: 7, servers: 3 }

x-vote: &vote { TERM: '8', PROCESS: a1, AGE: '20', HISTORY: first, OFFSET: '500' }

tests:
  - name: an election takes the furthest replica of the most recent history
    steps:
      - name: within one history the offset decides, whatever the ages
        render:
          <<: *election
          outputs:
            survey: &further { db-1: *vote, db-2: { <<: *vote, AGE: '40', OFFSET: '1000' } }
            vote: *further
        assert: &second-wins [{ task: choose, that: spec.primary == 'db-2' }]
      - name: a volume that was current wins over a replica that was long cut off
        render:
          <<: *election
          outputs:
            survey: &restarted { db-1: *vote, db-2: { <<: *vote, AGE: '5', HISTORY: other, OFFSET: '0' } }
            vote: *restarted
        assert: *second-wins
      - name: of two that are about as recent, the one that kept running wins
        render:
          <<: *election
          outputs:
            survey: &running { db-1: { <<: *vote, AGE: '18', HISTORY: other, OFFSET: '0' }, db-2: *vote }
            vote: *running
        assert: *second-wins
      - name: of two that have restarted, the one that stopped later wins
        render:
          <<: *election
          outputs:
            survey: &both-restarted
              db-1: { <<: *vote, OFFSET: '0' }
              db-2: { <<: *vote, AGE: '15', HISTORY: other, OFFSET: '0' }
            vote: *both-restarted
        assert: *second-wins
      - name: the first election passes over empty volumes
        render:
          <<: *election
          state: { term: 0, servers: 3 }
          outputs:
            survey: &restored
              db-0: &empty { <<: *vote, AGE: none, HISTORY: empty, OFFSET: '0' }
              db-1: *empty
              db-2: { <<: *vote, OFFSET: '0' }
            vote: *restored
        assert: *second-wins

  - name: the clients' Service and the record follow the state
    steps:
      - render: { <<: *election, plan: announce }
        assert:
          - kind: Service
            name: db
            that: object.spec.selector['statefulset.kubernetes.io/pod-name'] == 'db-0'
          - { kind: ConfigMap, name: db-record, that: object.data.record == '8 db-0 a0 3' }
