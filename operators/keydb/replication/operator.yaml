# yaml-language-server: $schema=../../../schemas/library.json
# Who is the primary with MODE=replicated. docs/operators/keydb.md explains why these steps are safe.
#
# The state:
#   primary, process, elected  the primary's pod, the server process in it that was elected, and the term of that
#   term, servers              the number of the latest record that the servers were sent, and how many it counts
#   fewest, most               the range of counts that the primary may go by. They differ only while the size changes
variables:
  replicated: params.MODE == 'replicated'
  members: range(0, state.most).map(n, instance.name + '-' + string(n))
  # A failover during a shrink may have chosen a server that is to leave.
  reach: max(state.servers, ordinal(state.primary) + 1)

  # Records, as files/server/records.sh reads them
  choice: "has(state.primary) ? [state.primary, state.process, string(state.elected)].join(' ') : '- start 0'"
  record: string(state.term) + ' ' + variables.choice + ' ' + string(state.servers)
  ballot: string(state.term) + ' - vote 0 ' + string(state.servers)

  # So many votes leave the primary too few replicas to take writes. In the first election, every server votes.
  safeVotes: 'has(state.primary) ? state.most - (state.fewest - 1) / 2 : state.most'
  votesNeeded: 'args.ACCEPT_DATA_LOSS ? 1 : variables.safeVotes'
  electorate: variables.members.filter(pod, !has(state.primary) || pod != state.primary)
  # From this ordinal on, an empty server is one that has had no copy yet, and may vote. Below it, it has lost its data.
  firstNew: 'args.ACCEPT_DATA_LOSS ? state.most : has(state.primary) ? state.fewest : 0'
  latestTerm: max([state.term] + outputs.survey.map(pod, outputs.survey[pod].TERM))

  # Each line narrows the choice. Ages count as equal within SAME_AGE of records.sh, and offsets compare within a history.
  votes: outputs.vote.map(pod, outputs.vote[pod])
  # ELECTED is 0 for the data of a backup or a standalone server. In the first election, its age alone ranks it.
  latest: >-
    variables.votes.filter(a, a.ELECTED == 0 && !has(state.primary) || variables.votes.all(b, a.ELECTED >= b.ELECTED))
  recent: variables.latest.filter(a, variables.latest.all(b, a.AGE <= b.AGE + 6))
  related: variables.votes.filter(a, variables.recent.exists(b, a.HISTORY == b.HISTORY))
  furthest: variables.related.filter(a, variables.related.all(b, a.OFFSET >= b.OFFSET))
  winner: variables.furthest.filter(a, variables.furthest.all(b, a.AGE <= b.AGE))[0]

# A new server gets no readers until it has its copy.
roles:
  - statefulSet: '{{#if variables.replicated}}{{instance.name}}{{/if}}'
    role: "pod.metadata.name == state.primary ? 'primary' : ordinal(pod) < state.fewest ? 'replica' : ''"

triggers:
  - name: primary-down
    description: The primary is gone, does not answer, or has too few replicas to take writes.
    enabled: params.FAILOVER != 'never' && has(state.primary)
    watch: { apiVersion: v1, kind: Pod, name: '{{state.primary}}' }
    when: '!ready(object)'
    for: '{{params.FAILOVER_DELAY}}'
    plan: failover
    args: { ACCEPT_DATA_LOSS: '{{eq params.FAILOVER "always"}}' }
    preempt: true

x-in-primary: &in-primary { pod: '{{state.primary}}', until: exitCode == 0, interval: 500ms }
x-accept-data-loss: &accept-data-loss
  name: ACCEPT_DATA_LOSS
  type: boolean
  default: false
  description: Promote the furthest replica that answers, however far behind it may be.

tasks:
  - { name: next-term, kind: Remember, spec: { term: '{{add state.term 1}}' } }
  - { name: publish, kind: Apply, spec: { resources: [primary.yaml] } }
  - name: writable
    kind: Exec
    spec: { <<: *in-primary, command: [sh, /etc/kplan/replication.sh, writable] }

plans:
  failover:
    description: Replaces a primary that is down, without needing to reach it. It can lose the last writes. One that still works switches over.
    message: '{{state.primary}} is the primary'
    parameters: [*accept-data-loss]
    steps:
      - &check
        name: check
        kind: Assert
        spec:
          that: has(state.most)
          message: There is no primary with replicas. That takes MODE=replicated, and a deploy that has started the servers
      - name: ask
        when: has(state.primary)
        kind: Exec
        spec:
          pods: ['{{state.primary}}']
          within: 2s
          command: [sh, /etc/kplan/replication.sh, leads]
          outputs: true
      - { name: still-leads, when: size(outputs.ask) > 0, plan: switchover }
      - name: elect
        when: size(outputs.ask) == 0
        plan: elect
        args: { ACCEPT_DATA_LOSS: '{{args.ACCEPT_DATA_LOSS}}' }

  switchover:
    description: Hands the primary's role to a replica. No write is lost.
    message: '{{state.primary}} is the primary'
    parameters:
      - { name: TO, required: false, description: "The replica's pod. Unset, the first that is ready." }
    steps:
      - *check
      - name: replicas
        kind: Get
        spec:
          apiVersion: v1
          kind: Pod
          selector: app.kubernetes.io/name=keydb,app.kubernetes.io/instance={{instance.name}},app.kubernetes.io/component=server
          outputs:
            candidates: >-
              objects.filter(pod, ready(pod) && ordinal(pod) < min(state.fewest, params.REPLICAS))
              .map(pod, pod.metadata.name).filter(pod, has(state.primary) && pod != state.primary && (args.TO == null || pod == args.TO))
      - name: has-candidate
        kind: Assert
        spec:
          that: size(outputs.replicas.candidates) > 0
          message: '{{#if args.TO}}{{args.TO}} is not a replica that{{else}}No replica{{/if}} is ready to take over'
      # Atomic, so that the stopped primary does not set off a failover.
      - name: hand-over
        plan: hand-over
        args: { TO: '{{first outputs.replicas.candidates}}' }
        atomic: true
        retries: 1

  count:
    description: Makes REPLICAS servers the set, elects a primary if there is none, and waits for the copies.
    internal: true
    phases:
      - name: first
        when: '!has(state.primary)'
        steps:
          - name: size
            kind: Remember
            spec: { servers: &size '{{params.REPLICAS}}', fewest: *size, most: *size }
          - { name: elect, plan: elect }
      # It grows by one at a time, or the primary could need more replicas than have a copy.
      - name: resize
        forEach: range(min(state.servers + 1, params.REPLICAS), params.REPLICAS + 1)
        steps:
          - name: begin
            kind: Remember
            spec:
              servers: '{{item}}'
              fewest: '{{min state.fewest item}}'
              most: '{{max state.most item}}'
          - { name: announce, plan: announce }
          - name: copied
            kind: Exec
            spec:
              <<: *in-primary
              command: [sh, /etc/kplan/replication.sh, copied, '{{variables.record}}']
            timeout: 1h
          - { name: end, kind: Remember, spec: { fewest: '{{item}}', most: '{{variables.reach}}' } }

  elect:
    description: Makes the server with the most recent data the primary.
    internal: true
    parameters: [*accept-data-loss]
    steps:
      # This changes nothing, so a refusal disturbs nobody.
      - name: survey
        kind: Exec
        spec:
          pods: '{{variables.electorate}}'
          enough: '{{ternary args.ACCEPT_DATA_LOSS (length variables.electorate) variables.safeVotes}}'
          within: 20s
          command: [sh, /etc/kplan/replication.sh, report, '{{variables.firstNew}}']
          outputs: true
      - name: enough-replicas
        kind: Assert
        spec:
          that: size(outputs.survey) >= variables.votesNeeded
          message: >-
            Failing over could lose more than the last writes: {{length outputs.survey}} of {{state.most}} servers can take over,
            and it takes {{variables.votesNeeded}}. Bring back a server
            {{~#unless args.ACCEPT_DATA_LOSS}}, or trigger failover with ACCEPT_DATA_LOSS=true{{/unless}}
      - { name: new-term, kind: Remember, spec: { term: '{{add variables.latestTerm 1}}' } }
      # A voter whose pod is made again must not follow the old primary.
      - { name: ballot, kind: Apply, spec: { resources: [ballot.yaml] } }
      - name: vote
        kind: Exec
        spec:
          pods: '{{variables.electorate}}'
          enough: '{{length outputs.survey}}'
          within: 30s
          command: [sh, /etc/kplan/replication.sh, vote, '{{variables.firstNew}}', '{{variables.ballot}}']
          outputs: true
      - name: enough-votes
        kind: Assert
        spec:
          that: size(outputs.vote) >= variables.votesNeeded
          message: >-
            Failing over could lose more than the last writes: {{length outputs.vote}} servers have voted, and it takes
            {{variables.votesNeeded}}
      # The term comes from the vote, so this fails if another election has been held since.
      - name: choose
        kind: Remember
        spec:
          primary: '{{variables.winner.POD}}'
          process: '{{variables.winner.PROCESS}}'
          term: '{{variables.winner.TERM}}'
          elected: '{{variables.winner.TERM}}'
    # If nobody was chosen, this sends the servers back to the old primary.
    finally: &announce-result
      - { name: announce, when: "steps['new-term'].state != 'PENDING'", plan: announce }
      - { name: writable, when: '!run.failed', tasks: [writable], timeout: 30s }

  hand-over:
    description: Stops the primary's writes, and promotes a replica once that has them all.
    internal: true
    parameters: [{ name: TO, description: The replica's pod. }]
    steps:
      - { name: new-term, tasks: [next-term] }
      - name: demote
        kind: Exec
        spec:
          pod: '{{state.primary}}'
          idempotent: true
          command: [sh, /etc/kplan/replication.sh, hand-over, '{{args.TO}}', '{{variables.ballot}}']
          outputs: true
        timeout: 30s
      - name: choose
        kind: Remember
        spec:
          primary: '{{args.TO}}'
          process: '{{outputs.demote.PROCESS}}'
          term: '{{int outputs.demote.TERM}}'
          elected: '{{int outputs.demote.TERM}}'
    finally: *announce-result

  announce:
    description: Tells the servers and the clients' Service who is primary.
    internal: true
    steps:
      - { name: publish, tasks: [next-term, publish] }
      # A server that misses this learns it from its peers or from the ConfigMap.
      - name: tell
        kind: Exec
        spec:
          pods: '{{variables.members}}'
          enough: '{{sub state.servers 1}}'
          command: [sh, /etc/kplan/replication.sh, announce, '{{variables.record}}']
