# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1

x-steps:
  - &kill
    kill: { role: leader }
    outputs: { POD: pod.metadata.name }
  - &service-moves
    name: the Service moves
    within: 10s
    exec: &fetch
      role: follower
      limit: 1
      command: [timeout, '1', wget, -qO-, 'http://{{instance.name}}']
    assert:
      - state.leader != outputs.kill.POD
      - stdout.startsWith(state.leader)

tests:
  - name: a killed leader is replaced
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install: {}
      - *kill
      - *service-moves
      - await: { trigger: leader-lost }

  - name: a leader that is killed in the middle of an update is replaced
    steps:
      - install: {}
      # The update cannot replace a pod until this is deleted, so it cannot end before the kill.
      - apply:
          - apiVersion: policy/v1
            kind: PodDisruptionBudget
            metadata: { name: hold }
            spec: { maxUnavailable: 0, selector: {} }
      - update: { parameters: { MESSAGE: changed } }
        wait: false
        within: 2m
        assert:
          - { kind: PlanRun, that: "objects.exists(run, run.status.message.contains('hold'))" }
      - *kill
      - *service-moves
      - await: { trigger: leader-lost }
      - delete: { kind: PodDisruptionBudget, name: hold }
      - await: { step: update }
        assert:
          - { kind: StatefulSet, that: object.status.updatedReplicas == 3 }
      - exec: *fetch
        within: 10s
        assert: ['stdout.trim() == state.leader + " changed"']
