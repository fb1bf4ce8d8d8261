# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: keydb
operatorVersion: 1.1.0
appVersion: 6.3.4
# Passwords reach the servers through an Exec's stdin.
kubernetesVersion: '>=1.30'
description: Valkey or KeyDB, standalone, as a Valkey primary with replicas, or as a KeyDB multimaster set
imports: [../common, ../common/tls, ../common/monitoring, ../common/bucket]

# The state:
#   primary, process  the primary's pod, and the server process in it that was elected
#   term, servers     the number of the latest record that the servers were sent, and how many servers it counts
#   store, archive    the S3 parameters with which the last backup was saved, and its folder
variables:
  replicated: params.MODE == 'replicated'
  tlsServices: "[instance.name, instance.name + '-ro']"
  tlsPodServices: "[instance.name + '-peers']"
  running: outputs.observe.replicas
  staying: min(variables.running, params.REPLICAS)

  # Backups
  claim: "params.BACKUP_CLAIM == null ? instance.name + '-backups' : params.BACKUP_CLAIM"
  fromBucket: "has(args.FROM) ? args.FROM.contains('/') : params.S3_BUCKET != null"
  store: >-
    [params.S3_ENDPOINT, params.S3_BUCKET, params.S3_PREFIX, params.S3_REGION, params.S3_SECRET].filter(each, each != null)
    + params.S3_OPTIONS.map(name, name + '=' + string(params.S3_OPTIONS[name]))

  # Records, as files/server/records.sh reads them
  choice: "has(state.primary) ? state.primary + ' ' + state.process : '- start'"
  record: string(state.term) + ' ' + variables.choice + ' ' + string(state.servers)
  ballot: string(state.term) + ' - vote ' + string(state.servers)
  members: range(0, state.servers).map(n, instance.name + '-' + string(n))

  # Elections. In the first, every server votes, even with no data.
  electorate: variables.members.filter(pod, !has(state.primary) || pod != state.primary)
  safeVotes: 'has(state.primary) ? state.servers - (state.servers - 1) / 2 : state.servers'
  votesNeeded: 'args.ACCEPT_DATA_LOSS ? 1 : variables.safeVotes'
  votesWanted: 'args.ACCEPT_DATA_LOSS ? size(variables.electorate) : variables.safeVotes'
  able: outputs.survey.filter(pod, outputs.survey[pod].AGE != 'none' || !has(state.primary))
  voters: outputs.vote.filter(pod, outputs.vote[pod].AGE != 'none' || !has(state.primary))
  ages: variables.voters.filter(pod, outputs.vote[pod].AGE != 'none').map(pod, int(outputs.vote[pod].AGE))
  # The histories that were current most recently, give or take SAME_AGE of records.sh. Within them, offsets decide.
  histories: >-
    variables.voters.map(pod, outputs.vote[pod]).filter(vote, size(variables.ages) == 0 ||
    vote.AGE != 'none' && int(vote.AGE) <= min(variables.ages) + 6).map(vote, vote.HISTORY)
  recent: variables.voters.filter(pod, outputs.vote[pod].HISTORY in variables.histories)
  furthest: max(variables.recent.map(pod, int(outputs.vote[pod].OFFSET)))
  # Servers that have restarted have no offsets, so among them the age decides.
  tied: variables.recent.filter(pod, int(outputs.vote[pod].OFFSET) == variables.furthest)
  dated: variables.tied.filter(pod, outputs.vote[pod].AGE != 'none')
  newest: variables.dated.filter(a, variables.dated.all(b, int(outputs.vote[a].AGE) <= int(outputs.vote[b].AGE)))
  winner: (variables.newest + variables.tied)[0]
  winnerVote: outputs.vote[variables.winner]
  latestTerm: max([state.term] + outputs.survey.map(pod, int(outputs.survey[pod].TERM)))

schedules:
  - { plan: backup, cron: '{{#if params.S3_BUCKET}}{{params.BACKUP_CRON}}{{/if}}' }
  - { plan: verify-backup, cron: '{{#if params.S3_BUCKET}}{{params.VERIFY_BACKUP_CRON}}{{/if}}' }

roles:
  - statefulSet: '{{#if variables.replicated}}{{instance.name}}{{/if}}'
    role: "pod.metadata.name == state.primary ? 'primary' : 'replica'"

triggers:
  - name: primary-down
    description: The primary is gone, does not answer, or has too few replicas to take writes.
    enabled: variables.replicated && params.FAILOVER != 'never' && has(state.primary)
    watch: { apiVersion: v1, kind: Pod, name: '{{state.primary}}' }
    when: '!ready(object)'
    for: '{{params.FAILOVER_DELAY}}'
    plan: failover
    args: { ACCEPT_DATA_LOSS: '{{eq params.FAILOVER "always"}}' }
    preempt: true

# Kubernetes finds nothing wrong with a set of no servers, or with a Service that leads nowhere.
health:
  - { apiVersion: apps/v1, kind: StatefulSet, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, each.port != 6379 || string(each.targetPort) == '6379') &&
      object.spec.selector['app.kubernetes.io/instance'] == instance.name && object.spec.selector.all(key,
      key.startsWith('app.kubernetes.io/') || key in ['kplan.dev/role', 'statefulset.kubernetes.io/pod-name'])

x-shared:
  - &set { statefulSet: '{{instance.name}}' }
  - &pods
    apiVersion: v1
    kind: Pod
    selector: app.kubernetes.io/name=keydb,app.kubernetes.io/instance={{instance.name}},app.kubernetes.io/component=server
  # A command that exits with 1 has said what it waits for, and is run again.
  - &in-first { pod: '{{instance.name}}-0', until: exitCode == 0 }
  - &in-primary { pod: '{{state.primary}}', until: exitCode == 0, interval: 500ms }
  - &with-password { <<: *in-first, stdin: '{{params.PASSWORD}}' }
  - &roll
    <<: *set
    before: [sh, /etc/kplan/peers.sh, whole, '{{variables.staying}}']
    after: [sh, /etc/kplan/probe.sh, admits, '{{variables.staying}}']
    lastRole: primary
    beforeLast: { plan: switchover }
  - &name { name: NAME, required: false, pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$' }
  - &from
    name: FROM
    required: false
    pattern: '^[a-z0-9][a-z0-9-]*(/[a-z0-9][a-z0-9.-]*){0,2}$'
    description: NAMESPACE/INSTANCE[/ID] in the bucket, or an INSTANCE that shares BACKUP_CLAIM.
  - &accept-data-loss
    name: ACCEPT_DATA_LOSS
    type: boolean
    default: false
    description: Promote the furthest replica that answers, however far behind it may be.
  - &how-to-connect >-
    Connect to {{instance.name}}.{{variables.domain}}:6379 with the key "password"
    {{~#if params.TLS}} and the CA "ca.crt"{{/if}} of the Secret {{instance.name}}-client

tasks:
  - name: observe
    description: Loops take their bounds from here, because a run that died may have left any size behind.
    kind: Get
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}'
      outputs:
        exists: object != null
        replicas: 'object == null ? params.REPLICAS : object.spec.replicas'
        switchesTls: object != null && params.TLS != object.spec.template.spec.volumes.exists(v, v.name == 'tls')
  - name: disks
    kind: ExpandVolumes
    spec: { <<: *set, claim: data, size: '{{params.DISK_SIZE}}' }
  - { name: clear-disk, kind: Delete, spec: { resources: [data-claim.yaml] } }
  - { name: members, kind: Apply, spec: { resources: [members.yaml] } }
  - { name: scale, kind: Scale, spec: { <<: *set, replicas: '{{params.REPLICAS}}' } }
  - { name: next-term, kind: Remember, spec: { term: '{{add state.term 1}}' } }
  - { name: publish, kind: Apply, spec: { resources: [primary.yaml] } }
  - name: writable
    kind: Exec
    spec: { <<: *in-primary, command: [sh, /etc/kplan/replication.sh, writable] }
  - name: has-replicas
    kind: Assert
    spec:
      that: has(state.primary)
      message: There is no primary with replicas. That takes MODE=replicated, and a deploy that has started the servers
  - name: claim
    kind: Get
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: '{{variables.claim}}'
      outputs: { exists: object != null }
  - name: has-store
    kind: Assert
    spec:
      that: params.S3_BUCKET != null || outputs.claim.exists
      message: There is no claim {{variables.claim}} for backups, and no S3_BUCKET
  - name: has-source
    kind: Assert
    spec:
      that: 'variables.fromBucket ? params.S3_BUCKET != null : outputs.claim.exists'
      message: >-
        There is no {{#if variables.fromBucket}}S3_BUCKET{{else}}claim {{variables.claim}}{{/if}} for backups.
        FROM is NAMESPACE/INSTANCE in a bucket, or INSTANCE on a claim

plans:
  deploy:
    description: Installs, and brings settings, image, disks, size and password to what the parameters say.
    message: *how-to-connect
    steps:
      - name: try-settings
        description: Before the servers' files and template change, because any pod that restarts takes those.
        kind: Apply
        spec: { resources: [bucket-scripts.yaml, jobs/files.yaml, jobs/try-settings.yaml] }
        timeout: 10m
      - { name: disks, tasks: [observe, disks] }
      - name: stop
        description: Servers with TLS and without it cannot copy from each other, so they cannot be rolled.
        when: outputs.observe.switchesTls
        plan: stop
      - name: first-record
        when: variables.replicated && !has(state.term)
        kind: Remember
        spec: { term: 0, servers: '{{params.REPLICAS}}' }
      - &observe { name: observe, tasks: [observe] }
      - name: servers
        description: Leaves the size, the member count and the published password to the steps that change them safely.
        kind: Apply
        spec:
          resources:
            - config.yaml
            - members.yaml
            - client-secret.yaml
            - server-secrets.yaml
            - network-policy.yaml
            - primary.yaml
            - services.yaml
            - statefulset.yaml
          preserve: [spec.replicas, data.servers, data.password]
          wait: false
      # Before the roll, which would wait for surplus pods that may never start.
      - { name: shrink, when: variables.running > params.REPLICAS, plan: shrink }
      - { name: roll, kind: Roll, spec: *roll, timeout: 1h }
      - name: clear-stale-disks
        description: A disk from a larger set would bring deleted keys back. But with no server running, it may be the only copy.
        when: variables.running > 0
        forEach: range(variables.running, params.REPLICAS)
        tasks: [clear-disk]
      - &scale { name: scale, tasks: [members, scale], timeout: 1h }
      - &link { name: link, when: params.MODE != 'standalone', plan: link }
      - { name: kept-disks, when: '!outputs.observe.exists', tasks: [disks] }
      - { name: monitoring, when: params.MONITORING, kind: Apply, spec: { resources: [monitoring.yaml] } }
      # A password that comes by valueFrom changes through this plan.
      - &password { name: password, plan: password }
      - &validation { name: validation, plan: validation }
      - name: first-backup
        when: params.S3_BUCKET != null && (!has(state.store) || state.store != variables.store)
        plan: backup

  rotate-password:
    description: Adds the new password everywhere, publishes it, waits, and drops the old one.
    message: The Secret {{instance.name}}-client holds the only password that clients can use
    steps: [*password, *validation]

  restart:
    description: Replaces the servers one at a time, each only while all links are up. A primary switches over first.
    message: *how-to-connect
    steps:
      - *observe
      - { name: roll, kind: Roll, spec: { <<: *roll, all: true }, timeout: 1h }
      - *validation

  validation:
    description: Writes as a client does, and reads that from every server.
    message: *how-to-connect
    check: true
    steps:
      - { name: write-and-read, kind: Apply, spec: { resources: [jobs/validation.yaml] }, timeout: 5m }

  failover:
    description: Replaces a primary that is down, without needing to reach it. It can lose the last writes. One that still works switches over.
    message: '{{state.primary}} is the primary'
    parameters: [*accept-data-loss]
    steps:
      - { name: check, tasks: [has-replicas] }
      - name: ask
        kind: Exec
        spec:
          {
            pods: ['{{state.primary}}'],
            within: 2s,
            command: [sh, /etc/kplan/replication.sh, leads],
            outputs: true,
          }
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
      - { name: check, tasks: [has-replicas] }
      - name: replicas
        kind: Get
        spec:
          <<: *pods
          outputs:
            candidates: >-
              objects.filter(pod, ready(pod) && ordinal(pod) < params.REPLICAS).map(pod, pod.metadata.name)
              .filter(pod, pod in variables.electorate && (args.TO == null || pod == args.TO))
      - name: has-candidate
        kind: Assert
        spec:
          that: size(outputs.replicas.candidates) > 0
          message: '{{#if args.TO}}{{args.TO}} is not a replica that{{else}}No replica{{/if}} is ready to take over'
      - name: hand-over
        description: Atomic, so that the stopped primary does not set off a failover.
        plan: hand-over
        args: { TO: '{{first outputs.replicas.candidates}}' }
        atomic: true
        retries: 1

  backup:
    description: Saves a snapshot to S3_BUCKET, or else to the backup claim.
    message: Saved the backup {{outputs.save.NAME}} ({{outputs.save.BYTES}} bytes)
    parameters: [{ <<: *name, description: 'Unset, "auto-" and the time.' }]
    steps:
      - name: make-claim
        when: params.S3_BUCKET == null && params.BACKUP_CLAIM == null
        kind: Apply
        spec:
          resources: [backup-claim.yaml]
          preserve: [spec.resources.requests.storage, spec.storageClassName]
          wait: false
      - &store { name: store, tasks: [claim, has-store] }
      - { name: save, kind: Apply, spec: { resources: [jobs/backup.yaml] }, timeout: 2h }
      - name: note
        when: params.S3_BUCKET != null
        kind: Remember
        spec: { store: '{{variables.store}}', archive: '{{outputs.save.ARCHIVE}}' }

  list-backups:
    description: Lists the backups, those of other Instances too.
    message: 'Backups found: {{outputs.list.BACKUPS}}'
    parameters: [*from]
    steps:
      - &source { name: source, tasks: [claim, has-source] }
      - { name: list, kind: Apply, spec: { resources: [jobs/list.yaml] } }

  verify-backup:
    description: Loads the latest backup into a throw-away server.
    message: 'Loaded the backup {{outputs.verify.NAME}} of {{outputs.verify.ARCHIVE}}. Keys: {{outputs.verify.KEYS}}'
    check: true
    steps:
      - *store
      - { name: verify, kind: Apply, spec: { resources: [jobs/verify.yaml] }, timeout: 2h }

  restore:
    description: Stops all servers and replaces their data with a backup.
    message: 'Restored the backup {{outputs.check.NAME}} of {{outputs.check.ARCHIVE}}. Keys: {{outputs.check.KEYS}}'
    parameters: [{ <<: *name, description: 'The backup. Unset, the latest of FROM.' }, *from]
    phases:
      - name: prepare
        steps:
          - name: is-named
            kind: Assert
            spec:
              that: has(args.NAME) || has(args.FROM)
              message: Give the backup's NAME, or FROM for the latest one there. The plan list-backups shows both
          - *source
          - { name: check, kind: Apply, spec: { resources: [jobs/check.yaml] }, timeout: 1h }
          - *observe
          - { name: stop, plan: stop }
          - { name: stage, kind: Apply, spec: { resources: [jobs/stage.yaml] }, timeout: 2h }
      - name: replace
        atomic: true
        steps:
          - name: clear-other-disks
            description: Once the copy is there, and before it takes effect, so that old and restored keys can never be merged.
            forEach: range(1, max(variables.running, params.REPLICAS))
            tasks: [clear-disk]
          - { name: commit, kind: Apply, spec: { resources: [jobs/commit.yaml] }, retries: 2 }
      - name: start
        steps:
          - name: start-first
            description: Alone, or the empty servers would find no peer and take clients.
            when: params.MODE == 'multimaster'
            kind: Scale
            spec: { <<: *set, replicas: 1 }
            timeout: 1h
          - *scale
          - *link
          - *validation
    finally:
      - { <<: *scale, name: start-again, when: &stopped run.failed && steps.stop.state != 'PENDING' }
      - { <<: *link, name: link-again, when: *stopped }

  # The plans from here on are parts of those above.

  password:
    description: Part of deploy and rotate-password. Makes PASSWORD the only one that the servers accept.
    phases:
      - name: check
        steps:
          - name: password
            kind: Exec
            spec:
              <<: *with-password
              command: [sh, /etc/kplan/password.sh, check, '{{params.REPLICAS}}']
              outputs: true
      - name: switch
        description: At every moment each server, restarted or not, accepts what the clients' Secret holds.
        when: outputs.password.SETTLED != 'true'
        steps:
          - { name: note-both, kind: Apply, spec: { resources: [rotation-secret.yaml] } }
          - name: accept
            kind: Exec
            spec: { <<: *with-password, command: [sh, /etc/kplan/password.sh, add, '{{params.REPLICAS}}'] }
          - { name: publish-password, kind: Apply, spec: { resources: [client-secret.yaml] } }
          - name: grace
            description: A kubelet takes up to 90 s to update a mounted Secret.
            kind: Sleep
            spec: { duration: '{{max (seconds params.PASSWORD_GRACE) 100}}s' }
            timeout: 1h
          - name: arrived
            description: This cluster's kubelets may be slower.
            kind: Exec
            spec: { <<: *with-password, command: [sh, /etc/kplan/password.sh, arrived] }
      - name: retire
        steps:
          - { name: forget-old, kind: Delete, spec: { resources: [rotation-secret.yaml] } }
          - name: refuse-old
            kind: Exec
            spec: { <<: *with-password, command: [sh, /etc/kplan/password.sh, only, '{{params.REPLICAS}}'] }

  stop:
    description: Part of deploy and restore. Stops all servers.
    steps:
      - name: forget-primary
        description: With no primary, no trigger takes the stopped servers for failed ones.
        when: variables.replicated
        kind: Remember
        spec: { primary: null, process: null }
      - { name: stop-all, kind: Scale, spec: { <<: *set, replicas: 0 } }
      - { name: no-primary, when: variables.replicated, tasks: [next-term, publish] }

  shrink:
    description: Part of deploy. Removes the surplus servers and their disks.
    steps:
      - *observe
      - {
          name: primary-stays,
          when: has(state.primary) && ordinal(state.primary) >= params.REPLICAS,
          plan: switchover,
        }
      - { name: count, when: has(state.primary), plan: link }
      - name: leavers
        kind: Get
        spec:
          <<: *pods
          outputs:
            ready: objects.filter(pod, ready(pod) && ordinal(pod) >= params.REPLICAS).map(pod, pod.metadata.name)
      - name: flush
        when: params.MODE == 'multimaster'
        forEach: outputs.leavers.ready
        kind: Exec
        spec:
          { <<: *in-first, pod: '{{item}}', command: [sh, /etc/kplan/peers.sh, whole, '{{params.REPLICAS}}'] }
      - *scale
      - { name: clear-disks, forEach: 'range(params.REPLICAS, variables.running)', tasks: [clear-disk] }
      - { <<: *link, when: params.MODE == 'multimaster' }

  link:
    description: Part of other plans. Tells the running servers whom to copy from, and waits until they do.
    steps:
      - name: peers
        when: params.MODE == 'multimaster'
        kind: Exec
        spec: { <<: *in-first, command: [sh, /etc/kplan/peers.sh, link, '{{params.REPLICAS}}'] }
        timeout: 1h
      - { name: count, when: variables.replicated, kind: Remember, spec: { servers: '{{params.REPLICAS}}' } }
      - { name: announce, when: has(state.primary), plan: announce }
      - { name: first-primary, when: variables.replicated && !has(state.primary), plan: elect }
      - name: copied
        when: variables.replicated
        kind: Exec
        spec: { <<: *in-primary, command: [sh, /etc/kplan/replication.sh, whole] }
        timeout: 1h

  elect:
    description: Part of failover and link. Makes the server with the most recent data the primary.
    parameters: [*accept-data-loss]
    steps:
      - name: survey
        description: This changes nothing, so a refusal disturbs nobody.
        kind: Exec
        spec:
          pods: '{{variables.electorate}}'
          enough: '{{variables.votesWanted}}'
          within: 20s
          command: [sh, /etc/kplan/replication.sh, report]
          outputs: true
      - name: enough-replicas
        kind: Assert
        spec:
          that: size(variables.able) >= variables.votesNeeded
          message: >-
            Failing over could lose more than the last writes: {{length variables.able}} of {{state.servers}} servers can take over,
            and it takes {{variables.votesNeeded}} to be sure that one is current.
            Bring back a server, or trigger failover with ACCEPT_DATA_LOSS=true
      - { name: new-term, kind: Remember, spec: { term: '{{add variables.latestTerm 1}}' } }
      - name: ballot
        description: A voter whose pod is made again must not follow the old primary.
        kind: Apply
        spec: { resources: [ballot.yaml] }
      - name: vote
        description: Each voter stops copying. With enough of them, the old primary takes no more writes.
        kind: Exec
        spec:
          pods: '{{variables.able}}'
          within: 30s
          command: [sh, /etc/kplan/replication.sh, vote, '{{variables.ballot}}']
          outputs: true
      - name: enough-votes
        kind: Assert
        spec:
          that: size(variables.voters) >= variables.votesNeeded
          message: >-
            Failing over could lose more than the last writes: {{length variables.voters}} servers have voted, and it takes
            {{variables.votesNeeded}}
      - name: choose
        description: The term comes from the vote, so this fails if another election has been held since.
        kind: Remember
        spec:
          primary: '{{variables.winner}}'
          process: '{{variables.winnerVote.PROCESS}}'
          term: '{{int variables.winnerVote.TERM}}'
    finally: &announce-result
      - name: announce
        description: If nobody was chosen, this sends the servers back to the old primary.
        when: steps['new-term'].state != 'PENDING'
        plan: announce
      - { name: writable, when: '!run.failed', tasks: [writable], timeout: 30s }

  hand-over:
    description: Part of switchover. Stops the primary's writes, and promotes a replica once that has them all.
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
          {
            primary: '{{args.TO}}',
            process: '{{outputs.demote.PROCESS}}',
            term: '{{int outputs.demote.TERM}}',
          }
    finally: *announce-result

  announce:
    description: Part of other plans. Tells the servers and the clients' Service who is primary.
    steps:
      - { name: publish, tasks: [next-term, publish] }
      - name: tell
        description: A server that misses this learns it from its peers or from the ConfigMap.
        kind: Exec
        spec:
          pods: '{{variables.members}}'
          enough: '{{sub state.servers 1}}'
          command: [sh, /etc/kplan/replication.sh, announce, '{{variables.record}}']
