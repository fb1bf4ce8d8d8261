# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: keydb
operatorVersion: 1.1.0
appVersion: 6.3.4
# Passwords reach the servers through an Exec's stdin.
kubernetesVersion: '>=1.30'
description: KeyDB, standalone or multimaster, or a standalone Valkey

x-in-first-server: &in-first-server
  pod: '{{instance.name}}-0'
  container: server

x-gates: &gates
  statefulSet: '{{instance.name}}'
  container: server
  before: [sh, /etc/kplan/peers.sh, whole, '{{min outputs.observed.REPLICAS params.REPLICAS}}']
  after: [sh, /etc/kplan/probe.sh, admits, '{{min outputs.observed.REPLICAS params.REPLICAS}}']

# Kubernetes finds nothing wrong with a set of no servers, or with a Service that leads nowhere.
health:
  - { apiVersion: apps/v1, kind: StatefulSet, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in [6379]) || string(each.targetPort) == string(each.port))
      && size(object.spec.selector) == 3 && object.spec.selector['app.kubernetes.io/instance'] == instance.name

tasks:
  # Loops take their bounds from here, because a run that died may have left any size behind.
  - name: observed
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}'
      optional: true
      until: 'true'
      outputs:
        EXISTS: object != null
        REPLICAS: 'object == null ? params.REPLICAS : object.spec.replicas'

  # Servers
  - name: job-files
    kind: Apply
    spec: { resources: [job-files.yaml] }
  - name: try-settings
    kind: Apply
    spec: { resources: [try-settings-job.yaml] }
  - name: disks
    kind: ExpandVolumes
    spec: { statefulSet: '{{instance.name}}', claim: data, size: '{{params.DISK_SIZE}}' }
  - name: network-policy
    kind: Apply
    spec: { resources: [network-policy.yaml], when: params.NETWORK_POLICY }
  - name: servers
    kind: Apply
    description: Leaves the size, the member count and the published password to the steps that change them safely.
    spec:
      resources:
        - config.yaml
        - members.yaml
        - client-secret.yaml
        - internal-secret.yaml
        - services.yaml
        - statefulset.yaml
        - pdb.yaml
      preserve: [spec.replicas, data.servers, data.password]
      wait: false
  - name: roll
    kind: Roll
    spec: *gates
  - name: roll-all
    kind: Roll
    spec: { <<: *gates, all: true }

  # Size
  - name: leaver
    kind: Wait
    spec:
      apiVersion: v1
      kind: Pod
      name: '{{instance.name}}-{{item}}'
      optional: true
      until: 'true'
      outputs:
        READY: >-
          object != null && has(object.status.conditions)
          && object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  - name: hand-over
    kind: Exec
    spec:
      pod: '{{instance.name}}-{{item}}'
      container: server
      command: [sh, /etc/kplan/peers.sh, whole, '{{params.REPLICAS}}']
      until: exitCode == 0
  - name: clear-disk
    kind: Delete
    spec: { resources: [data-claim.yaml] }
  - name: members
    kind: Apply
    spec: { resources: [members.yaml] }
  - name: scale
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: '{{params.REPLICAS}}' }
  - name: link
    kind: Exec
    spec:
      <<: *in-first-server
      command: [sh, /etc/kplan/peers.sh, link, '{{params.REPLICAS}}']
      until: exitCode == 0

  # Password
  - name: password
    kind: Exec
    spec:
      <<: *in-first-server
      command: [sh, /etc/kplan/password.sh, check, '{{params.REPLICAS}}']
      stdin: '{{params.PASSWORD}}'
      until: exitCode == 0
      outputs: true
  - name: note-both-passwords
    kind: Apply
    spec: { resources: [rotation-secret.yaml] }
  - name: accept-password
    kind: Exec
    spec:
      <<: *in-first-server
      command: [sh, /etc/kplan/password.sh, add, '{{params.REPLICAS}}']
      stdin: '{{params.PASSWORD}}'
      until: exitCode == 0
  - name: publish-password
    kind: Apply
    spec: { resources: [client-secret.yaml] }
  - name: grace
    kind: Exec
    spec:
      <<: *in-first-server
      command: [sleep, '{{seconds params.PASSWORD_GRACE}}']
      until: exitCode == 0
  - name: forget-old-password
    kind: Delete
    spec: { resources: [rotation-secret.yaml] }
  - name: refuse-old-password
    kind: Exec
    spec:
      <<: *in-first-server
      command: [sh, /etc/kplan/password.sh, only, '{{params.REPLICAS}}']
      stdin: '{{params.PASSWORD}}'
      until: exitCode == 0

  - name: validate
    kind: Apply
    spec: { resources: [validation-job.yaml] }

  # Backups
  - name: backup-claim
    kind: Apply
    spec:
      resources: [backup-claim.yaml]
      preserve: [spec.resources.requests.storage, spec.storageClassName]
      wait: false
  - name: backup
    kind: Apply
    spec: { resources: [backup-job.yaml] }
  - name: backups
    kind: Wait
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: '{{default params.BACKUP_CLAIM (concat instance.name "-backups")}}'
      optional: true
      until: 'true'
      outputs: { EXIST: object != null }
  - name: require-backups
    kind: Assert
    spec:
      that: outputs.backups.EXIST
      message: There is no claim {{default params.BACKUP_CLAIM (concat instance.name "-backups")}} for backups
  - name: verify
    kind: Apply
    spec: { resources: [verify-job.yaml] }
  - name: stop
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: 0 }
  - name: stage
    kind: Apply
    spec: { resources: [stage-job.yaml] }
  - name: commit
    kind: Apply
    spec: { resources: [commit-job.yaml] }
  - name: start-first
    kind: Scale
    spec: { statefulSet: '{{instance.name}}', replicas: 1 }

x-steps:
  - &observe { name: observe, tasks: [observed] }
  - &scale { name: scale, timeout: 1h, tasks: [members, scale] }
  - &link { name: link, when: params.MODE == 'multimaster', timeout: 1h, tasks: [link] }

x-password-phase: &password-phase
  name: password
  description: At every moment each server, restarted or not, accepts what the clients' Secret holds.
  steps:
    - { name: check, tasks: [password] }
    - name: switch
      when: outputs.password.SETTLED != 'true'
      timeout: 1h
      tasks: [note-both-passwords, accept-password, publish-password, grace]
    - { name: retire, tasks: [forget-old-password, refuse-old-password] }

x-validation-phase: &validation-phase
  name: validation
  steps:
    - { name: write-and-read, timeout: 5m, tasks: [validate] }

x-how-to-connect: &how-to-connect >-
  Connect to {{instance.name}}.{{instance.namespace}}.svc.{{platform.clusterDomain}}:6379
  with the key "password" of the Secret {{instance.name}}-client

x-backup-name: &backup-name
  name: NAME
  pattern: '^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$'

plans:
  deploy:
    description: Installs, and brings settings, image, disks, size and password to what the parameters say.
    message: *how-to-connect
    phases:
      - name: servers
        steps:
          - *observe
          - { name: try-settings, timeout: 10m, tasks: [job-files, try-settings] }
          - { name: disks, when: outputs.observed.EXISTS, tasks: [disks] }
          - { name: apply, tasks: [network-policy, servers] }
      - name: hand-over
        forEach: range(params.REPLICAS, outputs.observed.REPLICAS)
        steps:
          - { name: look, tasks: [leaver] }
          - { name: flush, when: outputs.leaver.READY, tasks: [hand-over] }
      # Before the roll, which would wait for surplus pods that may never start.
      - name: shrink
        when: outputs.observed.REPLICAS > params.REPLICAS
        steps:
          - *scale
          - name: clear-disks
            forEach: range(params.REPLICAS, outputs.observed.REPLICAS)
            tasks: [clear-disk]
          - *link
      - name: roll
        steps:
          - { name: outdated, timeout: 1h, tasks: [roll] }
      - name: grow
        steps:
          # A disk from an earlier, larger set would bring deleted keys back.
          # But with no server running, it may be the only copy.
          - name: clear-stale-disks
            when: outputs.observed.REPLICAS > 0
            forEach: range(outputs.observed.REPLICAS, params.REPLICAS)
            tasks: [clear-disk]
          - *scale
          - *link
          - { name: kept-disks, when: '!outputs.observed.EXISTS', tasks: [disks] }
      # A password that comes by valueFrom changes through this plan.
      - *password-phase
      - *validation-phase

  rotate-password:
    description: Adds the new password everywhere, publishes it, waits, and drops the old one.
    message: The Secret {{instance.name}}-client holds the only password that clients can use
    phases: [*password-phase, *validation-phase]

  restart:
    description: Replaces the servers one at a time, each only while all links are up.
    phases:
      - name: servers
        steps:
          - *observe
          - { name: roll, timeout: 1h, tasks: [roll-all] }
      - *validation-phase

  validation:
    description: Writes to each server and reads from all.
    message: *how-to-connect
    check: true
    phases: [*validation-phase]

  backup:
    description: Streams a snapshot to the backup claim.
    message: Saved the backup {{outputs.backup.NAME}} ({{outputs.backup.BYTES}} bytes)
    parameters:
      - <<: *backup-name
        required: false
        description: Unset, "auto-" and the time.
    phases:
      - name: backup
        steps:
          - { name: make-claim, when: params.BACKUP_CLAIM == null, tasks: [backup-claim] }
          - { name: save, timeout: 2h, tasks: [backups, require-backups, backup] }

  restore:
    description: Stops all servers and replaces their data with a backup.
    message: Restored the backup {{args.NAME}}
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
          - *observe
          - { name: verify, timeout: 1h, tasks: [backups, require-backups, verify] }
      - name: replace
        steps:
          - { name: stop, tasks: [stop] }
          - { name: stage, timeout: 2h, tasks: [stage] }
          # Once the copy is there, and before it takes effect, so that old and restored keys can never be merged.
          - name: clear-other-disks
            forEach: 'range(1, outputs.observed.REPLICAS > params.REPLICAS ? outputs.observed.REPLICAS : params.REPLICAS)'
            tasks: [clear-disk]
          - { name: commit, tasks: [commit] }
          # Alone, or the empty servers would find no peer and take clients.
          - { name: start-first, timeout: 1h, tasks: [start-first] }
          - *scale
          - *link
      - *validation-phase
    finally:
      - name: start-again
        when: run.failed && has(outputs.verify.BYTES)
        tasks: [members, scale]
