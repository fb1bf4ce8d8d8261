# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1

x-state: &state { primary: db-0, process: a0, elected: 4, term: 7, servers: 3, fewest: 3, most: 3 }
x-election: &election
  plan: elect
  instance: db
  parameters: { SERVER: valkey, MODE: replicated, REPLICAS: 3 }
  state: *state

x-first: &first { POD: db-1, PROCESS: a1, TERM: 8, ELECTED: 4, AGE: 20, HISTORY: first, OFFSET: 500 }
x-second: &second { <<: *first, POD: db-2, PROCESS: a2 }
x-empty: &empty { <<: *first, ELECTED: -1, AGE: 2147483648, HISTORY: empty, OFFSET: 0 }

tests:
  - name: an election takes the furthest replica of the most recent history
    steps:
      - name: within one history the offset decides, whatever the ages
        render:
          <<: *election
          outputs:
            survey: &further { db-1: *first, db-2: { <<: *second, AGE: 40, OFFSET: 1000 } }
            vote: *further
        assert: &second-wins
          - task: choose
            that: spec.primary == 'db-2' && spec.process == 'a2' && spec.elected == 8
      - name: a volume that was current wins over a replica that was long cut off
        render:
          <<: *election
          outputs:
            survey: &restarted { db-1: *first, db-2: { <<: *second, AGE: 5, HISTORY: other, OFFSET: 0 } }
            vote: *restarted
        assert: *second-wins
      - name: of two that are about as recent, the one that kept running wins
        render:
          <<: *election
          outputs:
            survey: &running { db-1: { <<: *first, AGE: 18, HISTORY: other, OFFSET: 0 }, db-2: *second }
            vote: *running
        assert: *second-wins
      - name: of two that have restarted, the one that stopped later wins
        render:
          <<: *election
          outputs:
            survey: &both-restarted
              db-1: { <<: *first, OFFSET: 0 }
              db-2: { <<: *second, AGE: 15, HISTORY: other, OFFSET: 0 }
            vote: *both-restarted
        assert: *second-wins
      - name: a replica that has kept up with a deposed primary loses, however fresh its link
        render:
          <<: *election
          outputs:
            survey: &deposed
              db-1: { <<: *first, ELECTED: 2, AGE: 0, HISTORY: old, OFFSET: 9000 }
              db-2: *second
            vote: *deposed
        assert: *second-wins
      - name: one that has the new primary's writes wins, though it missed the news of that election
        render:
          <<: *election
          outputs:
            survey: &chained { db-1: *first, db-2: { <<: *second, ELECTED: 2, OFFSET: 1000 } }
            vote: *chained
        assert: *second-wins
      - name: what a standalone server wrote wins over the volumes of a set that came before it
        render:
          <<: *election
          state: { term: 0, servers: 3, fewest: 3, most: 3 }
          outputs:
            survey: &standalone
              db-1: { <<: *first, AGE: 9000, OFFSET: 1 }
              db-2: { <<: *second, ELECTED: 0, HISTORY: other, OFFSET: 0 }
            vote: *standalone
        assert: *second-wins
      - name: the first election passes over empty volumes, in a set of the largest size
        render:
          <<: *election
          state: { term: 0, servers: 9, fewest: 9, most: 9 }
          outputs:
            survey: &restored
              db-0: *empty
              db-1: *empty
              db-2: { <<: *second, ELECTED: 0, OFFSET: 0 }
              db-3: *empty
              db-4: *empty
              db-5: *empty
              db-6: *empty
              db-7: *empty
              db-8: *empty
            vote: *restored
        assert: *second-wins

  - name: while the size changes, an election takes enough votes for the old size and the new one
    steps:
      - name: five servers need three votes
        render:
          <<: *election
          state: { <<: *state, servers: 5, fewest: 5, most: 5 }
          outputs: &votes { survey: *further, vote: *further }
        assert: [{ task: enough-votes, that: spec.message.endsWith('it takes 3') }]
      - name: a primary that has not heard of the fifth server writes with one replica
        render: { <<: *election, state: { <<: *state, servers: 5, fewest: 4, most: 5 }, outputs: *votes }
        assert: &all-four
          - { task: survey, that: "spec.pods == ['db-1', 'db-2', 'db-3', 'db-4']" }
          - { task: enough-votes, that: spec.message.endsWith('it takes 4') }
      - name: a primary that has not heard of a shrink writes with the servers that are to leave
        render: { <<: *election, state: { <<: *state, most: 5 }, outputs: *votes }
        assert: *all-four

  - name: an install stores the size before the servers start, so that failover can elect if one never does
    steps:
      - render: { <<: *election, plan: deploy, state: {} }
        assert: [{ task: first-record, that: spec.fewest == 3 && spec.most == 3 }]

  - name: the clients' Service and the record follow the state
    steps:
      - render: { <<: *election, plan: announce }
        assert:
          - kind: Service
            name: db
            that: object.spec.selector['statefulset.kubernetes.io/pod-name'] == 'db-0'
          - { kind: ConfigMap, name: db-record, that: object.data.record == '8 db-0 a0 4 3' }
