# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: kafka
operatorVersion: 1.1.0
appVersion: 4.3.2
kubernetesVersion: '>=1.27'
description: Apache Kafka in KRaft mode, with rolls that wait for replicas and shrinking that first moves partitions off
url: https://kafka.apache.org

# Broker 0 never leaves, so the tools run there. A script exits with 1 to be tried again, and with 3 to refuse.
x-on-first-broker: &on-first-broker
  pod: '{{instance.name}}-broker-0'
  container: kafka
  until: exitCode == 0
  failWhen: exitCode == 3
  interval: 5s

x-gated-roll: &gated-roll
  container: kafka
  before: [bash, /etc/kplan/kafka/gate.sh, before]
  after: [bash, /etc/kplan/kafka/gate.sh, after]
  last: [bash, /etc/kplan/kafka/is-active-controller.sh]

x-check-phase: &check-phase
  name: connection
  steps:
    - name: write-and-read
      timeout: 10m
      tasks: [check]

# Kubernetes finds nothing wrong with a set that was scaled down by hand, or with a Service that leads nowhere.
health:
  - apiVersion: apps/v1
    kind: StatefulSet
    healthy: "object.spec.replicas >= (object.metadata.name.endsWith('-broker') ? params.BROKERS : params.CONTROLLERS)"
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in [9090, 9091, 9092]) || string(each.targetPort) == string(each.port))
      && size(object.spec.selector) == 3 && object.spec.selector['app.kubernetes.io/instance'] == instance.name

tasks:
  # What is there now. After an interrupted run, neither the old nor the new parameters say that.
  - name: brokers
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}-broker'
      optional: true
      until: 'true'
      outputs:
        exist: object != null
        count: 'object == null ? 0 : object.spec.replicas'
        authorities: >-
          object != null && has(object.metadata.annotations) && 'kafka.kplan.dev/authorities' in object.metadata.annotations
          ? object.metadata.annotations['kafka.kplan.dev/authorities'] : ''
  - name: controllers
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      name: '{{instance.name}}-controller'
      optional: true
      until: 'true'
      outputs:
        exist: params.SEPARATE_CONTROLLERS && object != null
  - name: claims
    description: A broker's claim goes last, so it marks a removal that is not finished.
    kind: Wait
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      selector:
        kplan.dev/instance: '{{instance.name}}'
        app.kubernetes.io/component: broker
      optional: true
      until: 'true'
      outputs:
        exist: size(objects) > 0
        surplus: objects.map(claim, int(claim.metadata.name.split('-').reverse()[0])).filter(id, id >= params.BROKERS)
  - name: no-forgotten-disks
    kind: Assert
    spec:
      that: outputs.brokers.exist || size(outputs.claims.surplus) == 0
      message: >-
        There are disks of an earlier installation with more than {{params.BROKERS}} brokers, which may hold partitions.
        Set BROKERS to their number, and lower it afterwards.

  # Settings and certificates
  - name: job-files
    kind: Apply
    spec:
      resources: [job-files.yaml]
  - name: trial
    kind: Apply
    spec:
      resources: [try-settings-job.yaml]
  - name: certificates-in-use
    kind: Exec
    spec:
      <<: *on-first-broker
      pod: '{{instance.name}}-{{item}}'
      command: [bash, /etc/kplan/kafka/certificates-in-use.sh]

  # Disks
  - name: grow-broker-disks
    kind: ExpandVolumes
    spec: { statefulSet: '{{instance.name}}-broker', claim: data, size: '{{params.DISK_SIZE}}' }
  - name: grow-controller-disks
    kind: ExpandVolumes
    spec:
      { statefulSet: '{{instance.name}}-controller', claim: data, size: '{{params.CONTROLLER_DISK_SIZE}}' }

  # Partitions
  - name: topics-fit
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/move.sh, check, '{{params.BROKERS}}']
  - name: drain
    kind: Exec
    spec:
      <<: *on-first-broker
      command:
        - bash
        - /etc/kplan/kafka/move.sh
        - drain
        - '{{params.BROKERS}}'
        - &rate '{{floor (quantity (default params.MOVE_BYTES_PER_SECOND "0"))}}'
  - name: sweep
    description: A topic may have been created on a broker between its draining and its stop. Kafka cannot throttle a move off a stopped broker.
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/move.sh, sweep, '{{params.BROKERS}}']
  - name: rebalance
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/move.sh, rebalance, '{{outputs.brokers.count}}', *rate]
  - name: unregister
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/unregister.sh, '{{item}}']
  - name: delete-claim
    kind: Delete
    spec:
      resources: [surplus-claim.yaml]

  # Objects
  - name: settings
    kind: Apply
    spec:
      resources: [secret.yaml, config.yaml, services.yaml, connection.yaml]
  - name: metrics
    kind: Apply
    spec:
      when: params.METRICS
      resources: [metrics-secret.yaml]
  - name: network-policy
    kind: Apply
    spec:
      when: params.NETWORK_POLICY
      resources: [network-policy.yaml]
  # These two do not wait, because it may take the roll to mend a broken pod.
  - name: controller-set
    kind: Apply
    spec:
      when: params.SEPARATE_CONTROLLERS
      resources: [controllers.yaml]
      wait: false
  - name: broker-set
    kind: Apply
    spec:
      resources: [brokers.yaml]
      preserve: [spec.replicas]
      wait: false

  # Pods
  - name: scale
    kind: Scale
    spec: { statefulSet: '{{instance.name}}-broker', replicas: '{{params.BROKERS}}' }
  - name: roll-controllers
    kind: Roll
    spec:
      <<: *gated-roll
      statefulSet: '{{instance.name}}-controller'
      all: '{{eq run.plan "restart"}}'
  - name: roll-brokers
    kind: Roll
    spec:
      <<: *gated-roll
      statefulSet: '{{instance.name}}-broker'
      all: '{{eq run.plan "restart"}}'
  - name: brokers-ready
    kind: Wait
    spec: { apiVersion: apps/v1, kind: StatefulSet, name: '{{instance.name}}-broker' }
  - name: controllers-ready
    kind: Wait
    spec: { apiVersion: apps/v1, kind: StatefulSet, name: '{{instance.name}}-controller' }

  # What lives inside Kafka
  - name: min-in-sync
    kind: Exec
    spec:
      <<: *on-first-broker
      command:
        - bash
        - /etc/kplan/kafka/min-in-sync.sh
        - '{{default params.MIN_INSYNC_REPLICAS (ternary (ge params.REPLICATION_FACTOR 3) 2 1)}}'
  - name: topics
    kind: Apply
    spec:
      resources: [topics-job.yaml]
  - name: users
    kind: Apply
    spec:
      resources: [users-job.yaml]
  - name: uses-scram
    kind: Assert
    spec:
      that: params.USERS_SECRET != null
      message: There are no users to set. Set AUTHENTICATION=scram-sha-512 and USERS_SECRET.
  - name: remove-user
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/users.sh, remove, '{{args.USER}}']
  - name: validation
    kind: Apply
    spec:
      resources: [validation-job.yaml]
  - name: check
    description: The same, for the plans that take no CLIENT_SECRET.
    kind: Apply
    spec:
      resources: [check-job.yaml]

  # Finalising an upgrade
  - name: servers
    kind: Wait
    spec:
      apiVersion: v1
      kind: Pod
      selector: kplan.dev/instance={{instance.name}},app.kubernetes.io/component in (broker,controller)
      until: 'true'
      outputs:
        revisions: objects.map(pod, pod.metadata.labels['controller-revision-hash'])
  - name: server-sets
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      selector: { kplan.dev/instance: '{{instance.name}}' }
      outputs:
        revisions: objects.map(set, set.status.updateRevision)
  - name: roll-finished
    kind: Assert
    spec:
      that: outputs.servers.revisions.all(revision, revision in outputs['server-sets'].revisions)
      message: Some servers have not been rolled yet. Finish the deploy plan first.
  - name: features
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/features.sh, show]
      outputs: true
  - name: approval
    kind: Approve
    spec:
      message: >-
        Take the metadata version from {{outputs.features.CURRENT}} to {{outputs.features.TARGET}}
        ({{outputs.features.LEVELS}})? This may not be reversible: older Kafka versions will no longer start.
  - name: raise-features
    kind: Exec
    spec:
      <<: *on-first-broker
      command: [bash, /etc/kplan/kafka/features.sh, raise, '{{outputs.features.LEVELS}}']

plans:
  deploy:
    description: Installs the cluster, and carries out any change of size, disks, image or settings.
    message: >-
      Kafka is at {{instance.name}}-bootstrap.{{instance.namespace}}.svc:9092.
      {{~#if (and outputs.brokers.exist (lt outputs.brokers.count params.BROKERS))}}
      The new brokers are empty until you run the rebalance plan.{{/if}}
    phases:
      - name: check
        steps:
          - name: observe
            timeout: 2m
            tasks: [brokers, controllers, claims, no-forgotten-disks, job-files]
          - name: topics-fit
            when: &shrinking outputs.brokers.count > params.BROKERS
            timeout: 5m
            tasks: [topics-fit]
          - name: try-settings
            description: Before the servers' ConfigMap and template change, because any pod that restarts takes those.
            when: >-
              params.TLS_SECRET != null || previous == null || [
              'IMAGE', 'IMAGE_PULL_POLICY', 'IMAGE_PULL_SECRETS', 'SERVER_CONFIG', 'AUTHENTICATION', 'METRICS', 'RESOURCES',
              'HEAP_OPTIONS', 'JVM_OPTIONS', 'GC_OPTIONS', 'NODE_SELECTOR', 'TOLERATIONS', 'PRIORITY_CLASS', 'RUN_AS_USER'
              ].exists(name, params[name] != previous[name])
            timeout: 15m
            tasks: [trial]
      # Before the shrink, which fills the disks that stay.
      - name: disks
        steps:
          - name: controllers
            when: outputs.controllers.exist
            timeout: 30m
            tasks: [grow-controller-disks]
          - name: brokers
            when: outputs.brokers.exist
            timeout: 30m
            tasks: [grow-broker-disks]
      - name: shrink
        when: outputs.brokers.count > params.BROKERS || size(outputs.claims.surplus) > 0
        steps:
          - name: drain
            when: *shrinking
            timeout: 24h
            tasks: [drain]
          - name: stop
            when: *shrinking
            tasks: [scale]
          - name: sweep
            timeout: 24h
            tasks: [sweep]
          - name: forget
            forEach: outputs.claims.surplus
            tasks: [unregister, delete-claim]
      - name: servers
        steps:
          - name: apply
            tasks: [settings, metrics, network-policy, controller-set, broker-set]
          - name: grow
            when: outputs.brokers.exist && outputs.brokers.count < params.BROKERS
            tasks: [scale]
          - name: roll-controllers
            when: outputs.controllers.exist
            timeout: 1h
            tasks: [roll-controllers]
          - name: roll-brokers
            when: outputs.brokers.exist
            timeout: 6h
            tasks: [roll-brokers]
          - name: ready
            tasks: [brokers-ready]
          - name: controllers-ready
            when: params.SEPARATE_CONTROLLERS
            tasks: [controllers-ready]
          - name: kept-disks
            when: '!outputs.brokers.exist && outputs.claims.exist'
            timeout: 30m
            tasks: [grow-controller-disks, grow-broker-disks]
          - name: certificates
            when: params.TLS_SECRET != null
            forEach: >-
              range(0, params.BROKERS).map(n, 'broker-' + string(n))
              + range(0, params.SEPARATE_CONTROLLERS && params.INTERNAL_TLS ? params.CONTROLLERS : 0).map(n, 'controller-' + string(n))
            timeout: 5m
            tasks: [certificates-in-use]
      - name: contents
        steps:
          - name: min-in-sync
            timeout: 5m
            tasks: [min-in-sync]
          - name: users
            when: params.USERS_SECRET != null
            timeout: 30m
            tasks: [users]
          - &topics
            name: topics
            when: size(params.TOPICS) > 0
            timeout: 1h
            tasks: [topics]
      - *check-phase

  restart:
    description: Restarts every server, one at a time and the active controller last.
    phases:
      - name: roll
        steps:
          - name: controllers
            when: params.SEPARATE_CONTROLLERS
            timeout: 1h
            tasks: [roll-controllers]
          - name: brokers
            timeout: 6h
            tasks: [roll-brokers]
      - *check-phase

  rebalance:
    description: Spreads replicas and leaders evenly over the brokers.
    phases:
      - name: partitions
        steps:
          - name: ready
            tasks: [brokers-ready, brokers]
          - name: move
            timeout: 24h
            tasks: [rebalance]

  topics:
    description: Creates the topics in TOPICS, and brings their partitions and settings into line.
    phases:
      - name: topics
        steps: [*topics]
      - *check-phase

  users:
    description: Gives each user in USERS_SECRET the password that it holds now, and removes those that have left it.
    phases:
      - name: users
        steps:
          - name: set
            timeout: 30m
            tasks: [uses-scram, users]

  remove-user:
    description: Deletes a user's SCRAM credential.
    parameters:
      - name: USER
        pattern: '^[a-zA-Z0-9_.][a-zA-Z0-9_.-]*$'
        description: Take it out of USERS_SECRET first, or the next change brings it back.
    phases:
      - name: users
        steps:
          - name: remove
            timeout: 5m
            tasks: [remove-user]

  finalize-upgrade:
    description: After an approval, raises the metadata version and feature levels to those of the image.
    message: The metadata version is {{outputs.features.TARGET}}.
    phases:
      - name: check
        steps:
          - name: rolled
            timeout: 5m
            tasks: [server-sets, servers, roll-finished, features]
      - name: finalize
        when: outputs.features.LEVELS != ''
        steps:
          - name: approve
            tasks: [approval]
          - name: raise
            timeout: 5m
            tasks: [raise-features]

  validation:
    description: Writes records, reads them back, and prints how to connect.
    message: >-
      Wrote and read {{outputs.validation.RECORDS}} records through the {{outputs.validation.LISTENER}} listener.
      Connect with bootstrap.servers={{outputs.validation.BOOTSTRAP}} security.protocol={{outputs.validation.PROTOCOL}}
      {{~#if params.USERS_SECRET}} sasl.mechanism=SCRAM-SHA-512{{/if}}
    check: true
    parameters:
      - name: CLIENT_SECRET
        required: false
        description: With AUTHENTICATION=tls, a Secret with a client's tls.crt and tls.key. Unset, the records go through the internal listener.
    phases:
      - name: connection
        steps:
          - name: write-and-read
            timeout: 5m
            tasks: [validation]
