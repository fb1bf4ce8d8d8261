# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: leader
operatorVersion: 1.0.0
description: Keeps a leader among three pods, and a Service that points to it.

# The leader is one pod, known by its UID. A new pod of the same name is a follower.
roles:
  - statefulSet: '{{instance.name}}'
    role: "pod.metadata.uid == state.leaderUid ? 'leader' : 'follower'"

triggers:
  - name: leader-lost
    description: The leader is gone, or has stopped answering.
    watch: { apiVersion: v1, kind: Pod, name: '{{state.leader}}' }
    when: '!ready(object) || object.metadata.uid != state.leaderUid'
    for: 1s
    plan: elect
    # An update that is under way is paused, and continues afterwards.
    preempt: true

plans:
  deploy:
    description: Installs the pods, and replaces them after a change, the leader last.
    message: '{{state.leader}} leads at http://{{instance.name}}'
    steps:
      - name: app
        kind: Apply
        spec: { resources: [services.yaml, statefulset.yaml], wait: false }
      - name: first-leader
        when: '!has(state.leader)'
        plan: elect
      - name: roll
        kind: Roll
        spec:
          statefulSet: '{{instance.name}}'
          lastRole: leader
          beforeLast: { plan: elect }

  elect:
    description: Makes another ready pod the leader.
    message: '{{state.leader}} leads'
    steps:
      - name: others
        kind: Wait
        spec:
          apiVersion: v1
          kind: Pod
          selector: >-
            kplan.dev/instance={{instance.name}},
            statefulset.kubernetes.io/pod-name!={{default state.leader "none"}}
          until: objects.exists(pod, ready(pod))
          outputs:
            NAME: objects.filter(pod, ready(pod))[0].metadata.name
            UID: objects.filter(pod, ready(pod))[0].metadata.uid
      # The role labels follow the state, and the Service follows the labels.
      - name: promote
        kind: Remember
        spec:
          leader: '{{outputs.others.NAME}}'
          leaderUid: '{{outputs.others.UID}}'
