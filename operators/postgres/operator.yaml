# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: postgres
operatorVersion: 1.0.0
appVersion: '18'
kubernetesVersion: '>=1.30'
description: PostgreSQL that fails over by itself and loses no commit
url: https://www.postgresql.org
imports: [../common, ../common/health, ../common/monitoring, ../common/s3]

# The state. The README says why this is safe.
#   primary         its pod. There is none before `start` has run
#   timeline, from  the timeline that it was given, and the position with which it was elected
#   term            rises with each record that the servers are sent
#   quorum          {servers, acks}: a commit waits for `acks` standbys among the first `servers` pods
#   proven          {servers, acks}: what holds for every commit so far. It differs only while the quorum changes
#   major, disk     the data's major version, and the size to which the disks have grown
#   node            the primary's node
#   store, archive  where the last backup went
#   archiving       set while WAL is not known to reach the archive
variables:
  servicePorts: '[5432]'
  selectorLabels: "['kplan.dev/role', 'statefulset.kubernetes.io/pod-name']"
  domain: instance.namespace + '.svc.' + platform.clusterDomain
  backslash: r'\'
  tlsFiles: >-
    {'server.crt': params.SERVER_CERTIFICATE.cert, 'server.key': params.SERVER_CERTIFICATE.key,
    'server-ca.crt': params.SERVER_CERTIFICATE.ca, 'peer.crt': params.PEER_CERTIFICATE.cert,
    'peer.key': params.PEER_CERTIFICATE.key, 'peer-ca.crt': params.PEER_CERTIFICATE.ca}
  reservedSettings: >-
    params.SERVER_CONFIG.filter(name, name.matches('^(' + [
    'allow_alter_system|cluster_name|data_directory|(config|hba|ident|external_pid)_file|include.*|listen_addresses|port',
    'unix_socket_.*|ssl|ssl_(cert|key|ca)_file|fsync|full_page_writes|wal_log_hints|hot_standby|primary_.*',
    'synchronous_standby_names|archive_(mode|command|library|timeout)|restore_command|recovery_(target.*|min_apply_delay)'
    ].join('|') + ')$'))

  # The quorum
  acks: 'params.SYNCHRONOUS_STANDBYS == null ? (params.REPLICAS - 1) / 2 : params.SYNCHRONOUS_STANDBYS'
  wanted: "{'servers': params.REPLICAS, 'acks': variables.acks}"
  quorumChanges: state.quorum != variables.wanted || state.proven != variables.wanted
  quorumGrows: params.REPLICAS > state.quorum.servers || variables.acks > state.quorum.acks
  provenNow: 'int(outputs.holds.TERM) == state.term ? state.quorum : state.proven'
  members: range(0, state.proven.servers).map(n, instance.name + '-' + string(n))
  standbys: variables.members.filter(pod, pod != state.primary)
  pods: range(0, max(params.REPLICAS, state.proven.servers)).map(n, instance.name + '-' + string(n))

  # Records, as files/server/common.sh reads them
  terms: '[state.timeline, state.from, state.quorum.servers, state.quorum.acks].map(each, string(each)).join(" ")'
  record: "string(state.term) + ' ' + (has(state.primary) ? state.primary : '-') + ' ' + variables.terms"
  ballot: string(state.term) + ' - ' + variables.terms

  # Elections
  votesNeeded: 'args.ACCEPT_DATA_LOSS ? 1 : size(variables.standbys) - state.proven.acks + 1'
  votesWanted: 'args.ACCEPT_DATA_LOSS ? size(variables.standbys) : variables.votesNeeded'
  able: outputs.survey.filter(pod, outputs.survey[pod].DATA == 'yes')
  voters: outputs.vote.filter(pod, outputs.vote[pod].POSITION != 'none')
  furthest: >-
    variables.voters.filter(a, variables.voters.all(b, outputs.vote[a].POSITION >= outputs.vote[b].POSITION))
  winner: variables.furthest[0]
  winnerVote: outputs.vote[variables.winner]
  latestTerm: max([state.term] + outputs.survey.map(pod, int(outputs.survey[pod].TERM)))
  latestTimeline: max([state.timeline] + outputs.vote.map(pod, int(outputs.vote[pod].TIMELINE)))
  candidates: >-
    objects.filter(pod, ready(pod) && pod.metadata.name != state.primary &&
    ordinal(pod) < min(params.REPLICAS, state.quorum.servers) && (args.TO != null ? pod.metadata.name == args.TO :
    !has(outputs.nodes.cordoned) || !(pod.spec.nodeName in outputs.nodes.cordoned))).map(pod, pod.metadata.name)
  switchesOnCordon: params.SWITCH_ON_CORDON && params.REPLICAS > 1

  # Disks
  diskMiB: int(quantity(params.DISK_SIZE)) / 1048576
  diskSize: 'has(state.disk) && quantity(state.disk) > quantity(params.DISK_SIZE) ? state.disk : params.DISK_SIZE'
  diskLimit: 'int(params.MAX_DISK_SIZE == null ? quantity(params.DISK_SIZE) * 4 : quantity(params.MAX_DISK_SIZE))'
  largerDisk: string(min(int(quantity(variables.diskSize)) * 3 / 2, variables.diskLimit) / 1048576) + 'Mi'
  disksCanGrow: quantity(variables.largerDisk) > quantity(variables.diskSize)
  standbyClaims: range(1, 9).map(n, 'data-' + instance.name + '-' + string(n))
  # The size that each claim has both asked for and got.
  claimSizes: >-
    objects.filter(claim, has(claim.status.capacity)).map(claim,
    quantity(claim.status.capacity.storage) < quantity(claim.spec.resources.requests.storage) ?
    claim.status.capacity.storage : claim.spec.resources.requests.storage)

  # Each user, with the end of its Secret's name if the user's name can be one, and the database to connect to.
  logins: >-
    params.USERS.map(user, {
      'user': user,
      'suffix': user.matches('^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$') ? user.replace('_', '-') : '',
      'database': (params.DATABASES.filter(name, has(params.DATABASES[name].owner) && params.DATABASES[name].owner == user)
        + params.DATABASES.map(name, name) + ['postgres'])[0]
    })

  # Where backups go, or ''.
  store: >-
    params.S3_BUCKET == null ? '' : (params.S3_ENDPOINT == null ? 's3:/' : params.S3_ENDPOINT) + '/' + params.S3_BUCKET + '/' + params.S3_PREFIX
  storeChanges: >-
    previous == null ||
    [params.S3_BUCKET, params.S3_PREFIX, params.S3_ENDPOINT, params.S3_REGION, params.S3_SECRET, params.S3_OPTIONS] !=
    [previous.S3_BUCKET, previous.S3_PREFIX, previous.S3_ENDPOINT, previous.S3_REGION, previous.S3_SECRET, previous.S3_OPTIONS]

schedules:
  - { plan: backup, cron: '{{#if params.S3_BUCKET}}{{params.BACKUP_CRON}}{{/if}}' }
  - { plan: verify-backup, cron: '{{#if params.S3_BUCKET}}{{params.VERIFY_BACKUP_CRON}}{{/if}}' }

roles:
  - statefulSet: '{{instance.name}}'
    role: "has(state.primary) && pod.metadata.name == state.primary ? 'primary' : 'standby'"

triggers:
  - name: primary-down
    description: The primary is gone, does not answer, or has too few standbys to commit.
    enabled: has(state.primary) && state.proven.servers > 1 && params.FAILOVER != 'never'
    watch: { apiVersion: v1, kind: Pod, name: '{{state.primary}}' }
    when: '!ready(object)'
    for: '{{params.FAILOVER_DELAY}}'
    plan: failover
    args: { ACCEPT_DATA_LOSS: '{{eq params.FAILOVER "always"}}' }
    preempt: true
  - name: node-cordoned
    enabled: variables.switchesOnCordon && has(state.primary) && has(state.node)
    watch: { apiVersion: v1, kind: Node, name: '{{state.node}}' }
    when: object != null && has(object.spec.unschedulable) && object.spec.unschedulable
    plan: switchover
  - name: primary-moved
    description: Keeps node-cordoned on the right node.
    enabled: variables.switchesOnCordon && has(state.primary)
    watch: { apiVersion: v1, kind: Pod, name: '{{state.primary}}' }
    when: ready(object) && (!has(state.node) || object.spec.nodeName != state.node)
    plan: find-node
  - name: disk-full
    enabled: has(state.primary) && variables.disksCanGrow
    probe: { pod: '{{state.primary}}', command: [bash, /etc/kplan/ctl.sh, disk], every: 15s }
    # A file system that is larger than the limit is a node's own, which the volume only shares.
    when: int(outputs.PERCENT) >= 80 && int(outputs.BYTES) < variables.diskLimit
    plan: grow-disks
    cooldown: 30s
  - name: archiving-changed
    description: Archiving has begun to fail, or works again. The check's result makes the Instance Ready or not.
    enabled: has(state.primary) && params.S3_BUCKET != null
    probe: { pod: '{{state.primary}}', command: [bash, /etc/backup/status.sh], every: 15s }
    when: "outputs.ARCHIVING != (has(state.archiving) ? state.archiving : 'working')"
    for: 10s
    plan: check-archive

x-servers: &servers
  app.kubernetes.io/name: postgres
  app.kubernetes.io/instance: '{{instance.name}}'
  app.kubernetes.io/component: server

# A command that exits with 1 has said what it waits for, and is run again.
x-in-primary: &in-primary
  role: primary
  until: exitCode == 0
  interval: 500ms

x-roll: &roll
  statefulSet: '{{instance.name}}'
  before: [bash, /etc/kplan/ctl.sh, all-streaming]
  lastRole: primary
  beforeLast: { plan: step-down }

x-needs-bucket: &needs-bucket
  name: bucket
  kind: Assert
  spec:
    that: params.S3_BUCKET != null
    message: There is no bucket for backups. Set S3_BUCKET and S3_SECRET, and S3_ENDPOINT unless the store is Amazon S3

x-from: &from
  name: FROM
  required: false
  pattern: '^[a-z0-9][a-z0-9-]*(/[a-z0-9][a-z0-9.-]*){0,2}$'
  description: An archive that list-backups shows, as NAMESPACE/INSTANCE/ID. Its beginning is enough if only one matches.

x-time: &time
  name: TIME
  required: false
  pattern: '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$'
  description: The moment to go back to, with its time zone, such as 2026-05-04T13:30:00Z. Unset, the latest.

x-psql: &psql
  role: primary
  idempotent: true

tasks:
  - name: claims
    kind: Get
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      selector: *servers
      outputs:
        ordinals: objects.map(claim, ordinal(claim))
        count: max([0] + objects.map(claim, ordinal(claim) + 1))
        largest: >-
          (variables.claimSizes.filter(a, variables.claimSizes.all(b, quantity(a) >= quantity(b))) + ['0'])[0]
  - name: servers
    description: Does not wait, because it may take an election or a roll to make the pods ready.
    kind: Apply
    spec: { resources: [statefulset.yaml], wait: false }
  - name: elect
    description: The term comes from the vote, so this fails if another election has been held since.
    kind: Remember
    spec:
      primary: '{{variables.winner}}'
      from: '{{variables.winnerVote.POSITION}}'
      timeline: '{{add variables.latestTimeline 1}}'
      term: '{{add (int variables.winnerVote.TERM) 1}}'
      major: '{{variables.winnerVote.MAJOR}}'
      node: null
  - name: commits
    kind: Exec
    spec:
      <<: *in-primary
      command: [bash, /etc/kplan/ctl.sh, commits, '{{variables.record}}']
  - name: primary-ready
    kind: Wait
    spec: { apiVersion: v1, kind: Pod, name: '{{state.primary}}', until: ready(object) }
  - name: lower-limits
    kind: Exec
    spec: { <<: *in-primary, command: [bash, /etc/kplan/ctl.sh, lower-limits] }
  - name: set-password
    kind: Exec
    spec:
      <<: *in-primary
      command: [bash, /etc/kplan/ctl.sh, set-password]
      stdin: '{{params.SUPERUSER_PASSWORD}}'
  - name: superuser
    kind: Apply
    spec: { resources: [superuser.yaml] }

plans:
  deploy:
    description: Installs the servers, and carries out any change of size, disks, image, settings or certificates.
    message: >-
      PostgreSQL serves at {{instance.name}}-rw.{{instance.namespace}}.svc:5432. The login of each user is in a Secret {{instance.name}}-user-NAME,
      and that of postgres in {{instance.name}}-superuser.{{#unless params.S3_BUCKET}} There are no backups until you set S3_BUCKET.{{/unless}}
    steps:
      - name: try-settings
        description: Before the servers' files and template change, because any pod that restarts takes those.
        kind: Apply
        spec: { resources: [try-settings-job.yaml] }
        timeout: 10m
      - name: try-store
        description: Only after a change, so that a store which is down holds up no other update.
        when: variables.store != '' && variables.storeChanges
        kind: Apply
        spec: { resources: [backup/scripts.yaml, backup/try-store-job.yaml] }
        timeout: 10m
      - { name: claims, tasks: [claims] }
      - { name: note-disks, kind: Remember, spec: { disk: '{{outputs.claims.largest}}' } }
      - name: leave-store
        description: If the old store is set again later, it lacks the WAL of the time between.
        when: has(state.store) && state.store != variables.store
        kind: Remember
        spec: { store: null }
      - name: objects
        kind: Apply
        spec:
          resources:
            - config.yaml
            - backup/server-scripts.yaml
            - metrics/queries.yaml
            - services.yaml
            - budgets.yaml
      - { name: start, when: '!has(state.primary)', plan: start }
      - name: grow-disks
        kind: ExpandVolumes
        spec: { statefulSet: '{{instance.name}}', claim: data, size: '{{variables.diskSize}}' }
        timeout: 30m
      - { name: servers, tasks: [servers] }
      - name: shrink
        description: Before the roll, which would wait for servers that are lost and no longer wanted.
        when: variables.quorumChanges && !variables.quorumGrows
        plan: change-quorum
        retries: 2
      - { name: announce, plan: announce }
      - { name: roll, kind: Roll, spec: *roll, timeout: 12h }
      - &grow { name: grow, when: variables.quorumChanges, plan: change-quorum, retries: 2 }
      - name: delete-claims
        forEach: outputs.claims.ordinals.filter(n, n >= params.REPLICAS)
        kind: Delete
        spec: { resources: [surplus-claim.yaml] }
      - name: drop-slots
        kind: Exec
        spec: { <<: *in-primary, command: [bash, /etc/kplan/ctl.sh, drop-slots, '{{params.REPLICAS}}'] }
      - { name: reload, plan: reload }
      - name: limits
        kind: Exec
        spec:
          pod: '{{state.primary}}'
          idempotent: true
          command: [bash, /etc/kplan/ctl.sh, limits]
          outputs: true
      - name: lower-limits
        description: A limit such as max_connections must fall on the primary first, so it restarts without a switchover.
        when: outputs.limits.LOWERED != ''
        atomic: true
        tasks: [lower-limits, primary-ready]
      - { name: lower-on-standbys, when: outputs.limits.LOWERED != '', plan: reload }
      - { name: password, tasks: [set-password, superuser] }
      - { name: users, plan: users }
      - { name: validation, plan: validation }
      - {
          name: monitoring,
          when: params.MONITORING,
          kind: Apply,
          spec: { resources: [metrics/monitoring.yaml] },
        }
      - name: first-backup
        description: WAL alone restores nothing.
        when: variables.store != '' && !has(state.store)
        plan: backup

  validation:
    description: Commits through the read-write Service, and finds that commit on every standby.
    message: '{{outputs.check.PRIMARY}} commits, and all standbys follow it'
    check: true
    steps:
      - { name: check, kind: Apply, spec: { resources: [validation-job.yaml] }, timeout: 10m }

  restart:
    description: Restarts the standbys, switches over, and restarts the old primary.
    steps:
      - name: roll
        kind: Roll
        spec: { <<: *roll, all: true, beforeLast: { plan: step-down, args: { GROW: false } } }
        timeout: 12h
      - { name: validation, plan: validation }

  failover:
    description: Replaces a primary that is down, without needing to reach it.
    message: '{{state.primary}} is the primary'
    parameters:
      - name: ACCEPT_DATA_LOSS
        description: Promote the furthest standby that answers, even if it may lack acknowledged commits.
        type: boolean
        default: false
    steps:
      - name: survey
        description: This changes nothing, so a refusal disturbs nobody.
        kind: Exec
        spec:
          pods: '{{variables.standbys}}'
          enough: '{{variables.votesWanted}}'
          within: 20s
          command: [bash, /etc/kplan/ctl.sh, can-vote]
          outputs: true
      - name: enough-standbys
        kind: Assert
        spec:
          that: size(variables.able) >= variables.votesNeeded
          message: >-
            Failing over could lose commits:
            {{#if (eq state.proven.acks 0)}}they are asynchronous, so only {{state.primary}} is sure to have them all.
            {{~else}}{{length variables.able}} of {{length variables.standbys}} standbys answered with data, and it takes
            {{variables.votesNeeded}} to be sure that one has them all.{{/if}}
            Bring back a server, or trigger failover with ACCEPT_DATA_LOSS=true
      - &new-term { name: new-term, kind: Remember, spec: { term: '{{add variables.latestTerm 1}}' } }
      - name: ballot
        description: A voter that comes back with a new disk must not follow the old primary again.
        kind: Apply
        spec: { resources: [ballot.yaml] }
      - name: vote
        description: Each voter stops replicating. With enough of them, the old primary can acknowledge nothing more.
        kind: Exec
        spec:
          pods: '{{variables.able}}'
          within: 40s
          command: &vote [bash, /etc/kplan/ctl.sh, vote, '{{variables.ballot}}']
          outputs: true
      - name: enough-votes
        kind: Assert
        spec:
          that: size(variables.voters) >= variables.votesNeeded
          message: >-
            Failing over could lose commits: {{length variables.voters}} standbys have stopped replicating, and it takes
            {{variables.votesNeeded}}
      - { name: elect, tasks: [elect] }
    finally:
      - &announce-result
        name: announce
        description: If nobody was elected, this sends the voters back to the old primary.
        when: steps['new-term'].state != 'PENDING'
        plan: announce
      - { name: commits, when: '!run.failed', tasks: [commits, primary-ready], timeout: 30s }

  switchover:
    description: Hands the primary's role to a standby. No commit is lost, even with asynchronous commit.
    message: '{{state.primary}} is the primary'
    parameters:
      - { name: TO, required: false, description: "The standby's pod. Unset, the first that is ready." }
    steps:
      - name: nodes
        when: variables.switchesOnCordon
        kind: Get
        spec:
          apiVersion: v1
          kind: Node
          selector: kubernetes.io/hostname
          outputs:
            cordoned: objects.filter(node, has(node.spec.unschedulable) && node.spec.unschedulable).map(node, node.metadata.name)
      - name: standbys
        kind: Wait
        spec:
          apiVersion: v1
          kind: Pod
          selector: *servers
          until: size(variables.candidates) > 0 || args.TO != null || state.quorum.servers == 1
          outputs: { candidates: variables.candidates }
        timeout: 2m
      - name: has-candidate
        kind: Assert
        spec:
          that: size(outputs.standbys.candidates) > 0
          message: '{{#if args.TO}}{{args.TO}} is not a standby that{{else}}No standby{{/if}} is ready to take over'
      - name: checkpoint
        description: It makes the shutdown short.
        kind: Exec
        spec: { role: primary, idempotent: true, command: [bash, /etc/kplan/ctl.sh, checkpoint] }
      - name: hand-over
        description: Atomic, so that the stopped primary does not set off a failover.
        plan: hand-over
        args: { TO: '{{first outputs.standbys.candidates}}' }
        atomic: true
        retries: 1

  grow-disks:
    description: Grows all disks by half, up to MAX_DISK_SIZE.
    message: The disks have {{state.disk}}
    steps:
      - name: below-limit
        kind: Assert
        spec:
          that: variables.disksCanGrow
          message: 'The disks have reached MAX_DISK_SIZE: {{variables.diskSize}}'
      - name: grow
        kind: ExpandVolumes
        spec: { statefulSet: '{{instance.name}}', claim: data, size: '{{variables.largerDisk}}' }
        timeout: 30m
      - { name: note, kind: Remember, spec: { disk: '{{variables.largerDisk}}' } }

  users:
    description: Makes the users, databases and extensions, and locks out removed users. It drops nothing.
    steps:
      - name: roles
        kind: Exec
        spec:
          <<: *psql
          command: [psql, -Xq, -v, ON_ERROR_STOP=1, -v, VERBOSITY=terse, -o, /dev/null]
          stdin: |
            \set wanted {{base64 (json (dict "users" params.USERS "passwords" params.PASSWORDS "databases" params.DATABASES))}}
            {{file "users/users.sql"}}
      - name: standbys
        description: A standby that does not answer must not keep a user from being removed.
        when: size(variables.standbys) > 0
        kind: Exec
        spec:
          pods: '{{variables.standbys}}'
          within: 45s
          command:
            [
              bash,
              -c,
              'bash /etc/kplan/ctl.sh caught-up; psql -Xqc "$0"',
              '{{file "users/end-sessions.sql"}}',
            ]
      - name: secrets
        kind: Apply
        spec: { resources: [users/secrets.yaml] }
      - name: extensions
        forEach: params.DATABASES.filter(name, has(params.DATABASES[name].extensions))
        kind: Exec
        spec:
          <<: *psql
          command: [env, 'PGDATABASE={{item}}', psql, -Xq, -v, ON_ERROR_STOP=1, -v, VERBOSITY=terse]
          stdin: |
            \set wanted {{base64 (json (get (get params.DATABASES item) "extensions"))}}
            {{file "users/extensions.sql"}}
      - name: recheck-archive
        description: A complete rollout makes the Instance Ready. This has the trigger look at a failing archive again.
        when: has(state.archiving) && state.archiving == 'failing'
        kind: Remember
        spec: { archiving: unknown }

  backup:
    description: Saves a base backup to the bucket, and drops the backups and WAL that BACKUPS_KEPT no longer covers.
    message: Saved the backup {{outputs.save.NAME}} ({{outputs.save.SIZE}} before compression) in the archive {{outputs.save.ARCHIVE}}
    steps:
      - *needs-bucket
      - {
          name: save,
          kind: Apply,
          spec: { resources: [backup/scripts.yaml, backup/backup-job.yaml] },
          timeout: 12h,
        }
      - {
          name: note,
          kind: Remember,
          spec: { store: '{{variables.store}}', archive: '{{outputs.save.ARCHIVE}}' },
        }

  list-backups:
    description: Lists the archives in the bucket, those of other Instances too, and their backups.
    message: 'Backups found: {{outputs.list.BACKUPS}}'
    parameters: [*from]
    steps:
      - *needs-bucket
      - { name: list, kind: Apply, spec: { resources: [backup/scripts.yaml, backup/list-job.yaml] } }

  check-archive:
    description: Commits, and waits until the commit is in the archive.
    message: WAL reaches the archive
    check: true
    steps:
      - *needs-bucket
      - { name: doubt, kind: Remember, spec: { archiving: failing } }
      - name: flush
        timeout: 2m
        kind: Exec
        spec: { <<: *psql, command: [bash, -c, 'source /etc/backup/archive.sh; flush_wal'] }
      - { name: trust, kind: Remember, spec: { archiving: null } }

  verify-backup:
    description: Restores the latest backup and its WAL on a disk of its own, checks every table and index, and removes it again.
    message: >-
      Restored the backup {{outputs.verify.BACKUP}} of {{outputs.verify.ARCHIVE}} up to {{outputs.verify.REACHED}},
      and found no damage. Tables: {{outputs.verify.TABLES}}
    check: true
    steps:
      - *needs-bucket
      - {
          name: verify,
          kind: Apply,
          spec: { resources: [backup/scripts.yaml, backup/verify-job.yaml] },
          timeout: 24h,
        }

  restore:
    description: Stops all servers and replaces their data with a backup. If the backup cannot be restored, the old data serves again.
    message: Restored {{outputs.choose.ARCHIVE}} up to {{outputs.stage.REACHED}}
    parameters: [*from, *time]
    phases:
      - name: prepare
        steps:
          - *needs-bucket
          - name: foreign
            kind: Get
            spec:
              apiVersion: v1
              kind: PersistentVolumeClaim
              selector: app.kubernetes.io/instance!={{instance.name}}
              outputs:
                claims: objects.map(claim, claim.metadata.name).filter(name, name in variables.standbyClaims)
          - name: owns-disks
            description: A standby's disk that stayed could be elected with the old data.
            kind: Assert
            spec:
              that: size(outputs.foreign.claims) == 0
              message: A restore must empty {{join outputs.foreign.claims ", "}}, which this Instance did not make. Delete them first
          - { name: choose, kind: Apply, spec: { resources: [backup/scripts.yaml, backup/choose-job.yaml] } }
          - name: approve
            when: '!outputs.choose.EMPTY'
            kind: Approve
            spec:
              message: >-
                Stop {{instance.name}}, and replace all its databases with {{outputs.choose.ARCHIVE}} as of
                {{default args.TIME "its latest commit"}}?{{#unless outputs.choose.ALL_ARCHIVED}} The latest commits of {{instance.name}}
                may not be in its archive, and would then be lost for good.{{/unless}}
      - name: recover
        steps:
          - name: forget-primary
            description: With no primary, no trigger takes the stopped servers for failed ones.
            kind: Remember
            spec: { primary: null }
          - { name: stop, kind: Delete, spec: { resources: [statefulset.yaml] } }
          - { name: stage, kind: Apply, spec: { resources: [backup/stage-job.yaml] }, timeout: 24h }
      - name: replace
        description: The standbys' disks go first, or one of them could be chosen as primary with the old data.
        atomic: true
        steps:
          - { name: forget-archive, kind: Remember, spec: { store: null, archive: null } }
          - { name: claims, tasks: [claims] }
          - name: clear
            forEach: outputs.claims.ordinals.filter(n, n > 0)
            kind: Delete
            spec: { resources: [surplus-claim.yaml] }
          - { name: switch, kind: Apply, spec: { resources: [backup/switch-job.yaml] }, retries: 3 }
      - name: serve
        steps:
          - { name: start, plan: start }
          - { name: users, plan: users }
          - { name: backup, plan: backup }
    finally:
      - { name: start-again, when: '!has(state.primary)', plan: start }
      - name: finish
        description: The restored data must get its quorum, the Instance's passwords and a backup, even after a cancel.
        when: run.failed && steps['switch'].state == 'COMPLETE'
        plan: deploy
      - { name: validation, when: '!run.failed', plan: validation }

  # The plans from here on are parts of those above.

  start:
    description: Part of deploy and restore. Starts the servers, and elects the one whose disk has the most.
    internal: true
    steps:
      - name: has-no-primary
        kind: Assert
        spec: { that: '!has(state.primary)', message: The servers have been started already }
      - { name: claims, tasks: [claims] }
      - name: first-state
        description: Any disk that was kept may be the old primary's, so all of them start.
        kind: Remember
        spec:
          term: '{{default state.term 0}}'
          timeline: '{{default state.timeline 0}}'
          from: '-'
          quorum:
            { servers: &all-disks '{{max params.REPLICAS outputs.claims.count}}', acks: '{{variables.acks}}' }
          proven: { servers: *all-disks, acks: 0 }
      - name: clear
        description: An attempt that failed may have left pods that cannot start.
        kind: Delete
        spec: { resources: [statefulset.yaml] }
      - { name: no-primary, plan: announce }
      - { name: servers, tasks: [servers] }
      - name: survey
        kind: Exec
        spec:
          { role: standby, until: exitCode == 0, command: [bash, /etc/kplan/ctl.sh, survey], outputs: true }
      - name: has-data
        kind: Assert
        spec:
          that: size(variables.able) > 0 || !has(state.major)
          message: No disk has this Instance's data. Restore it, or uninstall and install again to begin empty
      - name: create
        when: size(variables.able) == 0
        kind: Exec
        spec: { pod: '{{instance.name}}-0', idempotent: true, command: [bash, /etc/kplan/ctl.sh, create] }
      - *new-term
      - { name: vote, kind: Exec, spec: { role: standby, idempotent: true, command: *vote, outputs: true } }
      - { name: elect, tasks: [elect] }
      - { name: announce, plan: announce }
      - { name: password, tasks: [commits, set-password, superuser], timeout: 12h }
      - *grow

  change-quorum:
    description: Part of deploy. Changes which standbys count for a commit, and how many. A failover is safe at each step.
    internal: true
    steps:
      - name: joined
        when: variables.quorumGrows
        kind: Exec
        spec: { <<: *in-primary, command: [bash, /etc/kplan/ctl.sh, all-streaming, '{{params.REPLICAS}}'] }
        timeout: 12h
      - { name: primary-stays, when: ordinal(state.primary) >= params.REPLICAS, plan: switchover }
      - name: both
        description: For now, a failover must allow for commits under the old quorum and under the new one.
        kind: Remember
        spec:
          quorum: '{{variables.wanted}}'
          proven:
            servers: '{{max params.REPLICAS state.proven.servers}}'
            acks: '{{min variables.acks state.proven.acks}}'
      - { name: announce, plan: announce }
      - name: holds
        kind: Exec
        spec:
          pod: '{{state.primary}}'
          command: [bash, /etc/kplan/ctl.sh, quorum-holds, '{{variables.record}}']
          until: exitCode == 0
          failWhen: exitCode == 2
          interval: 500ms
          outputs: true
      - { name: new-only, kind: Remember, spec: { proven: '{{variables.provenNow}}' } }
      - name: undisturbed
        kind: Assert
        spec: { that: '!variables.quorumChanges', message: A failover came between the steps }
      - { name: servers, tasks: [servers] }

  reload:
    description: Part of deploy. Sends the servers their settings and certificates, and restarts those that need it.
    internal: true
    steps:
      - name: send
        kind: Exec
        spec:
          selector: *servers
          command: [bash, /etc/kplan/ctl.sh, reload]
          stdin: '{{> config-files}}'
          until: exitCode == 0
      - name: roll
        kind: Roll
        spec: { <<: *roll, needsRestart: [bash, /etc/kplan/ctl.sh, needs-restart] }
        timeout: 12h

  step-down:
    description: Part of a roll. Switches over, unless there is only one server.
    internal: true
    parameters:
      - name: GROW
        description: First count the servers that a rollout has added.
        type: boolean
        default: true
    steps:
      - { <<: *grow, when: args.GROW && variables.quorumChanges }
      - { name: switchover, when: state.quorum.servers > 1, plan: switchover }

  hand-over:
    description: Part of switchover. Stops the primary, and promotes a standby that has all its WAL.
    internal: true
    parameters: [{ name: TO, description: The standby's pod. }]
    steps:
      - name: is-standby
        kind: Assert
        spec: { that: args.TO in variables.standbys, message: '{{args.TO}} is not a standby' }
      - name: caught-up
        kind: Exec
        spec: { pod: '{{args.TO}}', until: exitCode == 0, command: [bash, /etc/kplan/ctl.sh, caught-up] }
        timeout: 2m
      - &next-term { name: new-term, kind: Remember, spec: { term: '{{add state.term 1}}' } }
      - name: stop
        kind: Exec
        spec: { pod: '{{state.primary}}', idempotent: true, command: *vote, outputs: true }
        timeout: 2m
      - name: vote
        kind: Exec
        spec:
          selector: { statefulset.kubernetes.io/pod-name: '{{args.TO}}' }
          idempotent: true
          command: *vote
          outputs: true
        timeout: 1m
      - name: has-everything
        kind: Assert
        spec:
          that: >-
            size(variables.voters) == 1 && variables.winnerVote.TERM == outputs.stop.TERM &&
            outputs.stop.POSITION != 'none' && variables.winnerVote.POSITION >= outputs.stop.POSITION
          message: '{{args.TO}} has not received all that {{state.primary}} wrote, so that stays the primary'
      - { name: elect, tasks: [elect] }
    finally:
      - *announce-result
      - { name: commits, when: '!run.failed', tasks: [commits, primary-ready] }

  announce:
    description: Part of other plans. Tells the servers and the read-write Service who is primary.
    internal: true
    steps:
      - *next-term
      - { name: publish, kind: Apply, spec: { resources: [primary.yaml] } }
      - name: tell
        description: A server that misses this learns it from its peers or from the ConfigMap.
        kind: Exec
        spec:
          pods: '{{variables.pods}}'
          enough: '{{sub (length variables.pods) 1}}'
          command: [bash, /etc/kplan/ctl.sh, announce, '{{variables.record}}']

  find-node:
    description: Part of SWITCH_ON_CORDON. Notes the primary's node.
    internal: true
    steps:
      - name: pod
        kind: Get
        spec:
          { apiVersion: v1, kind: Pod, name: '{{state.primary}}', outputs: { node: object.spec.nodeName } }
      - { name: note, kind: Remember, spec: { node: '{{outputs.pod.node}}' } }
