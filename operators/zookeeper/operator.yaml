# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: zookeeper
operatorVersion: 1.1.0
appVersion: '3.9'
kubernetesVersion: '>=1.27'
description: A ZooKeeper ensemble that grows, shrinks and restarts without losing its quorum
url: https://zookeeper.apache.org

# Server 0 never leaves. A script that exits with 1 has said what it waits for, and is run again.
x-on-first-server: &on-first-server
  pod: '{{instance.name}}-0'
  container: zookeeper
  until: exitCode == 0
  interval: 2s

x-backup-name: &backup-name
  name: NAME
  pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$'

x-validation-phase: &validation-phase
  name: connection
  steps:
    - name: write-and-read
      timeout: 5m
      tasks: [validation]

# Kubernetes finds nothing wrong with a set of no servers, or with a Service that leads nowhere.
health:
  - { apiVersion: apps/v1, kind: StatefulSet, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in [2181, 2888, 3888]) || string(each.targetPort) == string(each.port))
      && size(object.spec.selector) == 3 && object.spec.selector['app.kubernetes.io/instance'] == instance.name

tasks:
  # What is there now. After an interrupted run, neither the old nor the new parameters say that.
  - name: servers
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}'
      optional: true
      until: 'true'
      outputs:
        exist: object != null
        count: 'object == null ? 0 : object.spec.replicas'
  - name: disks
    description: A server's claim comes first and goes last, so it also marks a change that is not finished.
    kind: Wait
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      selector: &servers
        app.kubernetes.io/name: zookeeper
        app.kubernetes.io/instance: '{{instance.name}}'
        app.kubernetes.io/component: server
      optional: true
      # A restore must not count on a claim that is about to go.
      until: run.plan != 'restore' || objects.all(claim, !has(claim.metadata.deletionTimestamp))
      outputs:
        ordinals: objects.map(claim, int(claim.metadata.name.split('-').reverse()[0]))
        # One more than the highest ordinal.
        count: >-
          size(range(0, 9).filter(n, objects.exists(claim, int(claim.metadata.name.split('-').reverse()[0]) >= n)))
  - name: pods
    kind: Wait
    spec:
      apiVersion: v1
      kind: Pod
      selector: *servers
      optional: true
      until: 'true'
      outputs:
        present: objects.map(pod, int(pod.metadata.name.split('-').reverse()[0]))
        unready: >-
          objects
          .filter(pod, !has(pod.status.conditions) || !pod.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True'))
          .map(pod, int(pod.metadata.name.split('-').reverse()[0]))
  - name: members
    kind: Exec
    spec:
      <<: *on-first-server
      command: [bash, /etc/kplan/members.sh, list]
      outputs: true

  # Objects
  - name: job-files
    kind: Apply
    spec:
      resources: [job-files.yaml]
  - name: settings
    kind: Apply
    spec:
      resources: [secret.yaml, config.yaml, services.yaml]
  - name: network-policy
    kind: Apply
    spec:
      when: params.NETWORK_POLICY
      resources: [network-policy.yaml]
  - name: allow-founding
    kind: Apply
    spec:
      resources: [founders.yaml]
  - name: end-founding
    kind: Delete
    spec:
      resources: [founders.yaml]
  - name: server-set
    description: Does not wait, because it may take the roll to mend a broken pod.
    kind: Apply
    spec:
      resources: [statefulset.yaml, pdb.yaml]
      preserve: [spec.replicas]
      wait: false
  - name: grow-disks
    kind: ExpandVolumes
    spec: { statefulSet: '{{instance.name}}', claim: data, size: '{{params.DISK_SIZE}}' }
  - name: create-claim
    kind: Apply
    spec:
      resources: [data-claim.yaml]
  - name: delete-claim
    kind: Delete
    spec:
      resources: [data-claim.yaml]

  # Servers
  - name: ready
    kind: Wait
    spec: { apiVersion: apps/v1, kind: StatefulSet, name: '{{instance.name}}' }
  - name: roll
    kind: Roll
    spec:
      statefulSet: '{{instance.name}}'
      container: zookeeper
      before: [bash, /etc/kplan/probe.sh, all-serve]
      after: [bash, /etc/kplan/probe.sh, admits]
      last: [bash, /etc/kplan/probe.sh, leads]
      all: '{{eq run.plan "restart"}}'
  - name: all-serve
    kind: Exec
    spec:
      <<: *on-first-server
      command: [bash, /etc/kplan/probe.sh, all-serve]
  - name: start-all
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: '{{max outputs.disks.count 1}}' }
  - name: stop-all
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: 0 }
  - name: start-server
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: '{{max (add item 1) outputs.servers.count}}' }
  - name: stop-server
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: '{{min item outputs.servers.count}}' }
  - name: stop-surplus
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: '{{params.REPLICAS}}' }
  - name: add-member
    kind: Exec
    spec:
      <<: *on-first-server
      command: [bash, /etc/kplan/members.sh, add, '{{item}}']
  - name: remove-member
    kind: Exec
    spec:
      <<: *on-first-server
      command: [bash, /etc/kplan/members.sh, remove, '{{item}}']

  # Jobs
  - name: try-settings
    kind: Apply
    spec:
      resources: [try-settings-job.yaml]
  - name: validation
    kind: Apply
    spec:
      resources: [validation-job.yaml]
  - name: backup-claim
    kind: Apply
    spec:
      resources: [backup-claim.yaml]
      preserve: [spec.resources.requests.storage, spec.storageClassName]
  - name: backups
    kind: Wait
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: '{{#if params.BACKUP_CLAIM}}{{params.BACKUP_CLAIM}}{{else}}{{instance.name}}-backups{{/if}}'
      optional: true
      until: 'true'
      outputs:
        claim: "object == null ? '' : object.metadata.name"
  - name: backups-exist
    kind: Assert
    spec:
      that: outputs.backups.claim != ''
      message: >-
        There is no claim {{#if params.BACKUP_CLAIM}}{{params.BACKUP_CLAIM}}, which BACKUP_CLAIM names
        {{~else}}{{instance.name}}-backups: no backup has been made{{/if}}
  - name: backup
    kind: Apply
    spec:
      resources: [backup-job.yaml]
  - name: check-backup
    kind: Apply
    spec:
      resources: [check-backup-job.yaml]
  - name: stage
    kind: Apply
    spec:
      resources: [stage-job.yaml]
  - name: restore
    kind: Apply
    spec:
      resources: [restore-job.yaml]

plans:
  deploy:
    description: Installs the ensemble, and carries out any change of size, disks, image or settings.
    message: ZooKeeper serves at {{instance.name}}-client.{{instance.namespace}}.svc:2181
    phases:
      - name: apply
        steps:
          - name: observe
            timeout: 2m
            tasks: [servers, disks, pods, job-files]
          - name: try-settings
            description: Before the servers' ConfigMap and template change, because any pod that restarts takes those.
            when: >-
              previous == null || [
              'IMAGE', 'IMAGE_PULL_POLICY', 'IMAGE_PULL_SECRETS', 'SERVER_CONFIG', 'METRICS', 'RESOURCES', 'HEAP_OPTIONS',
              'JVM_OPTIONS', 'NODE_SELECTOR', 'TOLERATIONS', 'PRIORITY_CLASS', 'RUN_AS_USER'
              ].exists(name, params[name] != previous[name])
            timeout: 10m
            tasks: [try-settings]
          - name: grow-disks
            when: outputs.servers.exist
            timeout: 30m
            tasks: [grow-disks]
          - name: found
            description: Not if some kept disks are missing, whose empty successors could outvote the others.
            when: '!outputs.servers.exist && size(outputs.disks.ordinals) == outputs.disks.count'
            tasks: [allow-founding]
          - name: objects
            tasks: [settings, network-policy, server-set]
          - name: wake
            description: Too few servers for a quorum were left running, by hand or by a restore that was cut off.
            when: outputs.servers.exist && outputs.servers.count * 2 <= outputs.disks.count
            tasks: [start-all]
          - name: mend
            description: A shrink waits for the servers that stay, so a broken one must be replaced before it.
            when: outputs.disks.count > params.REPLICAS && outputs.pods.unready.exists(n, n < params.REPLICAS)
            timeout: 2h
            tasks: [roll]
      - name: drop
        description: Stopping one server waits for those below it. So if a surplus one is down, all stop together.
        when: >-
          range(0, outputs.servers.count)
          .exists(n, n >= params.REPLICAS && (n in outputs.pods.unready || !(n in outputs.pods.present)))
        atomic: true
        steps:
          - name: leave
            forEach: &surplus range(0, 9).filter(n, n >= params.REPLICAS && (n < outputs.servers.count || n < outputs.disks.count)).reverse()
            tasks: [remove-member]
          - name: stop
            tasks: [stop-surplus]
      - name: shrink
        forEach: *surplus
        steps:
          - name: remove
            atomic: true
            tasks: [servers, remove-member, stop-server, delete-claim]
      - name: servers
        steps:
          - name: roll
            when: outputs.servers.exist
            timeout: 2h
            tasks: [roll]
          - name: quorum
            tasks: [ready, end-founding]
          - name: grow-kept-disks
            description: At a reinstall there was no StatefulSet whose disks could grow earlier.
            when: outputs.disks.count > 0
            timeout: 30m
            tasks: [grow-disks]
          - name: members
            description: In a new ensemble they are the founders.
            when: outputs.servers.exist || outputs.disks.count > 0
            timeout: 5m
            tasks: [members]
      - &grow
        name: grow
        forEach: range(0, params.REPLICAS).filter(n, has(outputs.members.voters) && !(n in outputs.members.voters))
        steps:
          - name: start
            tasks: [servers, start-server]
          - name: join
            atomic: true
            timeout: 5m
            tasks: [add-member, all-serve]
      - *validation-phase

  restart:
    description: Restarts every server, one at a time and the leader last.
    phases:
      - name: servers
        steps:
          - name: roll
            timeout: 2h
            tasks: [roll, all-serve]
      - *validation-phase

  validation:
    description: Writes a znode, reads it back from every server, and prints the connection URI.
    message: 'Wrote a znode and read it from all {{outputs.validation.SERVERS}} servers. Connection URI: {{outputs.validation.URI}}'
    check: true
    phases: [*validation-phase]

  backup:
    description: Saves all znodes to the backup claim, while the ensemble goes on serving.
    message: Saved the backup {{outputs.backup.NAME}} ({{outputs.backup.ZNODES}} znodes, up to zxid {{outputs.backup.ZXID}})
    parameters:
      - <<: *backup-name
        required: false
        description: Unset, "auto-" and the time.
    phases:
      - name: backup
        steps:
          - name: claim
            when: params.BACKUP_CLAIM == null
            tasks: [backup-claim]
          - name: save
            timeout: 2h
            tasks: [backups, backups-exist, backup]

  restore:
    description: Stops all servers and replaces their data with a backup.
    message: Restored the backup {{args.NAME}} ({{outputs.stage.ZNODES}} znodes, up to zxid {{outputs.stage.ZXID}})
    parameters:
      - <<: *backup-name
        description: The backup to restore.
      - name: FROM
        required: false
        pattern: '^[a-z0-9][a-z0-9-]*$'
        description: The Instance that made the backup, if another one shares BACKUP_CLAIM.
    phases:
      - name: check
        steps:
          - name: backup
            timeout: 30m
            tasks: [backups, backups-exist, check-backup]
      # Server 0 becomes an ensemble of one. The others' disks go once the copy is there, and before it takes
      # effect, or they could outvote it with the old data.
      - name: replace
        atomic: true
        steps:
          - name: stop
            tasks: [stop-all, disks]
          - name: first-disk
            forEach: '[0].filter(n, !(n in outputs.disks.ordinals))'
            tasks: [create-claim]
          - name: copy
            timeout: 2h
            tasks: [end-founding, stage]
          - name: clear
            forEach: outputs.disks.ordinals.filter(n, n > 0)
            tasks: [delete-claim]
          - name: switch
            tasks: [restore]
      - name: start
        steps:
          - name: first-server
            tasks: [disks, start-all, members]
      - *grow
      - *validation-phase
