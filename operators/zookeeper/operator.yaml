# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: zookeeper
operatorVersion: 1.1.0
appVersion: '3.9'
kubernetesVersion: '>=1.27'
description: A ZooKeeper ensemble that grows, shrinks and restarts without losing its quorum
url: https://zookeeper.apache.org
# common/bucket brings the plans backup, list-backups, verify-backup and restore.
imports: [../common, ../common/health, ../common/tls, ../common/monitoring, ../common/bucket]

variables:
  # Servers are known by their ordinals. The surplus ones leave, the highest first.
  size: max(outputs.servers.count, outputs.disks.count)
  surplus: range(params.REPLICAS, variables.size).reverse()
  down: variables.surplus.filter(n, n < outputs.servers.count && !(n in outputs.pods.ready))
  servicePorts: '[2181, 2888, 3888]'
  backupPod: instance.name + '-0'

  # A change of these is tried on throw-away servers first.
  triedParameters: >-
    ['IMAGE', 'IMAGE_PULL_POLICY', 'IMAGE_PULL_SECRETS', 'SERVER_CONFIG', 'METRICS', 'RESOURCES', 'HEAP_OPTIONS',
    'JVM_OPTIONS', 'NODE_SELECTOR', 'TOLERATIONS', 'PRIORITY_CLASS', 'RUN_AS_USER',
    'TLS', 'SERVER_CERTIFICATE', 'CLIENT_CERTIFICATE', 'PEER_CERTIFICATE']
  # A certificate must also name the servers that are added.
  needsTrial: >-
    previous == null || (params.TLS && params.REPLICAS > previous.REPLICAS) ||
    variables.triedParameters.exists(name, params[name] != (name in previous ? previous[name] : null))

  # TLS. files/server/tls.sh explains the stages. A single server has no peer, and goes to the last at once.
  tlsServices: "[instance.name + '-client']"
  tlsPodServices: "[instance.name + '-headless']"
  stage: 'has(state.tlsStage) ? state.tlsStage : 0'
  wantedStage: 'params.TLS ? 3 : 0'
  turnsBack: >-
    has(state.tlsLeaving) && (variables.wantedStage - variables.stage) * (variables.stage - state.tlsLeaving) < 0
  stagesAhead: >-
    (params.TLS ? range(variables.stage + 1, 4) : range(0, variables.stage).reverse())
    .filter(stage, stage == variables.wantedStage || min(variables.size, params.REPLICAS) > 1)

x-set: &set { statefulSet: '{{instance.name}}' }
x-set-object: &set-object { apiVersion: apps/v1, kind: StatefulSet, name: '{{instance.name}}' }
x-servers: &servers
  apiVersion: v1
  selector: app.kubernetes.io/name=zookeeper,app.kubernetes.io/instance={{instance.name}},app.kubernetes.io/component=server
# Server 0 never leaves. A script that exits with 1 has said what it waits for, and is run again.
x-in-first: &in-first { pod: '{{instance.name}}-0', container: zookeeper, until: exitCode == 0 }
x-members: &members /etc/kplan/members.sh
x-roll: &roll
  <<: *set
  container: zookeeper
  before: &all-serve [bash, /etc/kplan/probe.sh, all-serve]
  after: [bash, /etc/kplan/probe.sh, admits]
  last: [bash, /etc/kplan/probe.sh, leads]
# After a roll, DNS may keep a pod's old address for a while.
x-validate: &validate { name: validation, plan: validation, args: { PATIENCE: 90s } }

tasks:
  # What is there now. After an interrupted run, neither the old nor the new parameters say that.
  - name: servers
    kind: Get
    spec:
      <<: *set-object
      outputs: { exist: object != null, count: 'object == null ? 0 : object.spec.replicas' }
  - name: disks
    description: A server's claim comes first and goes last, so it also marks a change that is not finished.
    kind: Wait
    spec:
      <<: *servers
      kind: PersistentVolumeClaim
      optional: true
      # A restore must not count on a claim that is about to go.
      until: run.plan == 'deploy' || objects.all(claim, !has(claim.metadata.deletionTimestamp))
      outputs:
        ordinals: objects.map(claim, ordinal(claim))
        count: max([0] + objects.map(claim, ordinal(claim) + 1))
  - name: pods
    kind: Get
    spec:
      <<: *servers
      kind: Pod
      outputs:
        ready: objects.filter(pod, ready(pod)).map(pod, ordinal(pod))
        broken: objects.exists(pod, !ready(pod) && ordinal(pod) < params.REPLICAS)

  # The set as a whole
  - name: server-set
    description: Does not wait, because it may take the roll to replace a broken pod.
    kind: Apply
    spec: { resources: [statefulset.yaml, pdb.yaml], preserve: [spec.replicas], wait: false }
  - { name: grow-disks, kind: ExpandVolumes, spec: { <<: *set, claim: data, size: '{{params.DISK_SIZE}}' } }
  - { name: start-all, kind: Scale, spec: { <<: *set, replicas: '{{max outputs.disks.count 1}}' } }
  - { name: roll, kind: Roll, spec: *roll }
  - { name: ready, kind: Wait, spec: *set-object }
  - { name: all-serve, kind: Exec, spec: { <<: *in-first, command: *all-serve } }
  - { name: members, kind: Exec, spec: { <<: *in-first, command: [bash, *members, list], outputs: true } }
  - { name: end-founding, kind: Delete, spec: { resources: [founders.yaml] } }
  - { name: stage-reached, kind: Remember, spec: { tlsLeaving: null } }

  # The server whose ordinal is `item`
  - { name: start, kind: Scale, spec: { <<: *set, replicas: '{{max (add item 1) outputs.servers.count}}' } }
  - { name: join, kind: Exec, spec: { <<: *in-first, command: [bash, *members, add, '{{item}}'] } }
  - { name: leave, kind: Exec, spec: { <<: *in-first, command: [bash, *members, remove, '{{item}}'] } }
  - { name: stop, kind: Scale, spec: { <<: *set, replicas: '{{min item outputs.servers.count}}' } }
  - { name: delete-claim, kind: Delete, spec: { resources: [data-claim.yaml] } }

plans:
  deploy:
    description: Installs the ensemble, and carries out any change of size, disks, image, settings or certificates.
    message: >-
      ZooKeeper serves at {{instance.name}}-client.{{instance.namespace}}.svc:2181
      {{~#if params.TLS}} with TLS. Clients find a certificate in the Secret {{instance.name}}-client-tls{{/if}}
    phases:
      - name: apply
        steps:
          - { name: observe, tasks: [servers, disks, pods], timeout: 2m }
          - { name: job-files, kind: Apply, spec: { resources: [jobs/files.yaml, bucket-scripts.yaml] } }
          - name: try-settings
            description: Before the servers' ConfigMap and template change, because any pod that restarts takes those.
            when: variables.needsTrial
            kind: Apply
            spec: { resources: [jobs/try-settings.yaml] }
          - { name: grow-disks, tasks: [grow-disks], timeout: 30m }
          - name: found
            description: Not if some kept disks are missing, whose empty successors could outvote the others.
            when: '!outputs.servers.exist && size(outputs.disks.ordinals) == outputs.disks.count'
            kind: Apply
            spec: { resources: [founders.yaml] }
          - name: first-stage
            when: '!outputs.servers.exist'
            kind: Remember
            spec: { tlsStage: '{{variables.wantedStage}}', tlsLeaving: null }
          - name: turn-back
            description: A roll to the next stage may be stuck. Each server is at one of the two, so either is safe.
            when: variables.turnsBack
            kind: Remember
            spec: { tlsStage: '{{state.tlsLeaving}}', tlsLeaving: '{{variables.stage}}' }
          - { name: objects, kind: Apply, spec: { resources: [secrets.yaml, config.yaml, services.yaml] } }
          - name: network-policy
            kind: Apply
            spec: { when: params.NETWORK_POLICY, resources: [network-policy.yaml] }
          - { name: server-set, tasks: [server-set] }
          - name: wake
            description: Too few servers for a quorum were left running, by hand or by a restore that was cut off.
            when: outputs.servers.exist && outputs.servers.count * 2 <= outputs.disks.count
            tasks: [start-all]
          - name: mend
            description: A shrink waits for the servers that stay, so a broken one must be replaced before it.
            when: outputs.disks.count > params.REPLICAS && outputs.pods.broken
            tasks: [roll]
            timeout: 2h
      - name: drop
        description: Stopping one server waits for those below it. So if a surplus one is down, all stop together.
        when: size(variables.down) > 0
        atomic: true
        steps:
          # Those that are down leave first, or the quorum would come to depend on them.
          - { name: leave, forEach: variables.down + variables.surplus, tasks: [leave] }
          - { name: stop-surplus, kind: Scale, spec: { <<: *set, replicas: '{{params.REPLICAS}}' } }
      - name: servers
        steps:
          - name: shrink
            forEach: variables.surplus
            atomic: true
            tasks: [servers, leave, stop, delete-claim]
          - { name: roll, when: outputs.servers.exist, tasks: [roll], timeout: 2h }
          - { name: quorum, tasks: [ready, end-founding, stage-reached] }
          - { name: grow-kept-disks, when: outputs.disks.count > 0, tasks: [grow-disks], timeout: 30m }
          - { name: members, when: variables.size > 0, tasks: [members], timeout: 5m }
      - name: tls
        description: The roll above has brought every server to the stage that is remembered.
        forEach: variables.stagesAhead
        steps:
          - name: next-stage
            kind: Remember
            spec: { tlsStage: '{{item}}', tlsLeaving: '{{variables.stage}}' }
          - { name: roll, tasks: [server-set, roll, stage-reached], timeout: 2h }
      - &grow
        name: grow
        forEach: range(0, params.REPLICAS).filter(n, has(outputs.members.voters) && !(n in outputs.members.voters))
        steps:
          - { name: start, tasks: [servers, start] }
          - { name: join, atomic: true, tasks: [join, all-serve], timeout: 5m }
      - name: finish
        steps:
          - *validate
          - { name: monitoring, when: params.MONITORING, kind: Apply, spec: { resources: [monitoring.yaml] } }
          - { name: first-backup, when: variables.bucketIsNew, plan: backup }

  restart:
    description: Restarts every server, one at a time and the leader last.
    steps:
      - { name: restart, kind: Roll, spec: { <<: *roll, all: true }, timeout: 2h }
      - *validate

  validation:
    description: Writes a znode, reads it back from every server, and prints the connection URI.
    message: 'Wrote a znode and read it from all {{outputs.validation.SERVERS}} servers. Connection URI: {{outputs.validation.URI}}'
    check: true
    parameters:
      - { name: PATIENCE, type: duration, default: 10s, description: How long to wait for an election. }
    steps: [{ name: validation, kind: Apply, spec: { resources: [jobs/validation.yaml] }, timeout: 5m }]

  replace-data:
    description: Stops all servers and replaces their data with the backup that restore has checked.
    internal: true
    parameters: [{ name: FROM, description: The archive. }, { name: NAME, description: The backup in it. }]
    phases:
      # Server 0 becomes an ensemble of one. The others' disks go once the copy is there, and before it takes
      # effect, or they could outvote it with the old data.
      - name: replace
        atomic: true
        steps:
          - { name: stop-all, kind: Scale, spec: { <<: *set, replicas: 0 } }
          - { name: observe, tasks: [disks, end-founding] }
          - name: first-disk
            forEach: '[0].filter(n, !(n in outputs.disks.ordinals))'
            kind: Apply
            spec: { resources: [data-claim.yaml] }
          - { name: stage, kind: Apply, spec: { resources: [jobs/stage.yaml] }, timeout: 2h }
          - { name: clear, forEach: 'outputs.disks.ordinals.filter(n, n > 0)', tasks: [delete-claim] }
          - { name: switch, kind: Apply, spec: { resources: [jobs/restore.yaml] } }
      - { name: first-server, steps: [{ name: serve, tasks: [disks, start-all, members] }] }
      - *grow
      - { name: check, steps: [*validate] }
