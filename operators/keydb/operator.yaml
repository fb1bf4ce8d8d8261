# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: keydb
operatorVersion: 1.1.0
appVersion: 6.3.4
# Passwords reach the servers through an Exec's stdin.
kubernetesVersion: '>=1.30'
description: Valkey or KeyDB, standalone, as a Valkey primary with replicas, or as a KeyDB multimaster set
imports: [../common, ../common/health, ../common/tls, ../common/monitoring, ../common/bucket, replication]

variables:
  servicePorts: '[6379]'
  selectorLabels: "['kplan.dev/role', 'statefulset.kubernetes.io/pod-name']"
  tlsServices: "[instance.name, instance.name + '-ro']"
  tlsPodServices: "[instance.name + '-peers']"
  running: outputs.observe.replicas
  staying: min(variables.running, params.REPLICAS)

x-set: &set { statefulSet: '{{instance.name}}' }
# A command that exits with 1 has said what it waits for, and is run again.
x-in-first: &in-first { pod: '{{instance.name}}-0', until: exitCode == 0 }
x-with-password: &with-password { <<: *in-first, stdin: '{{params.PASSWORD}}' }
x-roll: &roll
  <<: *set
  before: [sh, /etc/kplan/peers.sh, whole, '{{variables.staying}}']
  after: [sh, /etc/kplan/probe.sh, admits, '{{variables.staying}}']
  lastRole: primary
  beforeLast: { plan: switchover }
x-primary-stays: &primary-stays
  name: primary-stays
  when: has(state.primary) && ordinal(state.primary) >= params.REPLICAS
  plan: switchover
x-how-to-connect: &how-to-connect >-
  Connect to {{instance.name}}.{{variables.domain}}:6379 with the key "password"
  {{~#if params.TLS}} and the CA "ca.crt"{{/if}} of the Secret {{instance.name}}-client

tasks:
  # Loops take their bounds from here, because a run that died may have left any size behind.
  - name: observe
    kind: Get
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}'
      outputs:
        exists: object != null
        replicas: 'object == null ? params.REPLICAS : object.spec.replicas'
        switchesTls: object != null && params.TLS != object.spec.template.spec.volumes.exists(v, v.name == 'tls')
  - { name: disks, kind: ExpandVolumes, spec: { <<: *set, claim: data, size: '{{params.DISK_SIZE}}' } }
  - { name: clear-disk, kind: Delete, spec: { resources: [data-claim.yaml] } }
  - { name: members, kind: Apply, spec: { resources: [members.yaml] } }
  - { name: scale, kind: Scale, spec: { <<: *set, replicas: '{{params.REPLICAS}}' } }
  - { name: counted-size, kind: Scale, spec: { <<: *set, replicas: '{{state.servers}}' } }

plans:
  deploy:
    description: Installs, and brings settings, image, disks, size and password to what the parameters say.
    message: *how-to-connect
    steps:
      # Before the servers' files and template change, because any pod that restarts takes those.
      - name: try-settings
        kind: Apply
        spec: { resources: [bucket-scripts.yaml, jobs/files.yaml, jobs/try-settings.yaml] }
        timeout: 10m
      - { name: disks, tasks: [observe, disks] }
      # Servers with TLS and without it cannot copy from each other, so they cannot be rolled.
      - { name: stop, when: outputs.observe.switchesTls, plan: stop }
      - name: first-record
        when: variables.replicated && !has(state.term)
        kind: Remember
        spec: { term: 0, servers: &size '{{params.REPLICAS}}', fewest: *size, most: *size }
      - &observe { name: observe, tasks: [observe] }
      # This leaves the size, the member count and the published password to the steps that change them safely.
      - name: servers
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
      # Someone has scaled the set down by hand. The disks of the missing servers may hold the latest writes.
      - name: bring-back
        when: has(state.primary) && variables.running < state.servers
        tasks: [counted-size, observe]
        timeout: 1h
      # Before the roll, which would wait for surplus pods that may never start.
      - { name: shrink, when: variables.running > params.REPLICAS, plan: shrink }
      - { name: roll, kind: Roll, spec: *roll, timeout: 1h }
      # A disk from a larger set would bring deleted keys back. But with no server running, it may be the only copy.
      - name: clear-stale-disks
        when: variables.running > 0
        forEach: range(variables.running, params.REPLICAS)
        tasks: [clear-disk]
      - &scale { name: scale, tasks: [members, scale], timeout: 1h }
      - &link { name: link, plan: link }
      - { name: kept-disks, when: '!outputs.observe.exists', tasks: [disks] }
      - { name: monitoring, when: params.MONITORING, kind: Apply, spec: { resources: [monitoring.yaml] } }
      # A password that comes by valueFrom changes through this plan.
      - &password { name: password, plan: password }
      - &validation { name: validation, plan: validation }
      - { name: first-backup, when: variables.bucketIsNew, plan: backup }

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

  replace-data:
    description: Stops all servers, and starts them with the backup as their data.
    internal: true
    parameters: [{ name: FROM }, { name: NAME }]
    phases:
      - name: prepare
        steps:
          - *observe
          - { name: stop, plan: stop }
          - { name: stage, kind: Apply, spec: { resources: [jobs/stage.yaml] }, timeout: 2h }
      # The other disks go once the copy is there, and before it takes effect, so that old and restored keys never merge.
      - name: replace
        atomic: true
        steps:
          - name: clear-other-disks
            forEach: range(1, max(variables.running, params.REPLICAS))
            tasks: [clear-disk]
          - { name: commit, kind: Apply, spec: { resources: [jobs/commit.yaml] }, retries: 2 }
      - name: start
        steps:
          # Alone, or the empty servers would find no peer and take clients.
          - name: start-first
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

  password:
    description: Makes PASSWORD the only one that the servers accept.
    internal: true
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
          # A kubelet takes up to 90 s to update a mounted Secret, and this cluster's may be slower.
          - name: grace
            kind: Sleep
            spec: { duration: '{{max (seconds params.PASSWORD_GRACE) 100}}s' }
            timeout: 1h
          - name: arrived
            kind: Exec
            spec: { <<: *with-password, command: [sh, /etc/kplan/password.sh, arrived] }
      - name: retire
        steps:
          - { name: forget-old, kind: Delete, spec: { resources: [rotation-secret.yaml] } }
          - name: refuse-old
            kind: Exec
            spec: { <<: *with-password, command: [sh, /etc/kplan/password.sh, only, '{{params.REPLICAS}}'] }

  stop:
    description: Stops all servers.
    internal: true
    steps:
      - *primary-stays
      # With no primary, no trigger takes the stopped servers for failed ones.
      - { name: forget-primary, kind: Remember, spec: { primary: null, process: null, elected: null } }
      - { name: stop-all, kind: Scale, spec: { <<: *set, replicas: 0 } }
      - { name: no-primary, when: variables.replicated, tasks: [next-term, publish] }

  shrink:
    description: Removes the surplus servers and their disks.
    internal: true
    steps:
      - *observe
      - *primary-stays
      - name: leavers
        kind: Get
        spec:
          apiVersion: v1
          kind: Pod
          selector: app.kubernetes.io/name=keydb,app.kubernetes.io/instance={{instance.name}},app.kubernetes.io/component=server
          outputs:
            ready: objects.filter(pod, ready(pod) && ordinal(pod) >= params.REPLICAS).map(pod, pod.metadata.name)
      - name: flush
        forEach: outputs.leavers.ready
        kind: Exec
        spec:
          pod: '{{item}}'
          command: [sh, /etc/kplan/peers.sh, whole, '{{params.REPLICAS}}']
          until: exitCode == 0
      - { name: count, when: has(state.primary), plan: count }
      # A failover may have come between.
      - { <<: *primary-stays, name: primary-still-stays }
      - *scale
      - { name: clear-disks, forEach: 'range(params.REPLICAS, variables.running)', tasks: [clear-disk] }
      - *link

  link:
    description: Tells the running servers whom to copy from, and waits until they do.
    internal: true
    steps:
      - name: peers
        when: params.MODE == 'multimaster'
        kind: Exec
        spec: { <<: *in-first, command: [sh, /etc/kplan/peers.sh, link, '{{params.REPLICAS}}'] }
        timeout: 1h
      - { name: count, when: variables.replicated, plan: count }
