# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: kafka
operatorVersion: 1.1.0
appVersion: 4.3.2
kubernetesVersion: '>=1.27'
description: Apache Kafka in KRaft mode, with rolls that wait for replicas and shrinking that first moves partitions off
url: https://kafka.apache.org
imports: [../common, ../common/health, ../common/tls, ../common/monitoring]

variables:
  components: "params.SEPARATE_CONTROLLERS ? ['controller', 'broker'] : ['broker']"
  # A node's ID is firstId plus its pod's ordinal.
  servers: >-
    {'broker': {
      'component': 'broker', 'firstId': 0, 'ports': ['client', 'internal'] + variables.sharedPorts, 'tls': variables.tls,
      'clientCa': params.AUTHENTICATION == 'tls', 'rack': params.RACK_LABEL != null, 'external': params.EXTERNAL_HOST != null},
    'controller': {
      'component': 'controller', 'firstId': 1000, 'ports': variables.sharedPorts, 'tls': variables.internalTls,
      'clientCa': false, 'rack': false, 'external': false}}
  sharedPorts: "['controller'] + (params.METRICS ? ['metrics', 'jmx'] : [])"
  ports: "{'controller': 9090, 'internal': 9091, 'client': 9092, 'metrics': 9404, 'jmx': 9999}"
  servicePorts: '[9090, 9091, 9092, 9094]'
  voters: >-
    range(0, params.CONTROLLERS).map(n, string(variables.servers[variables.components[0]].firstId + n) + '@' +
    [instance.name, variables.components[0], string(n)].join('-') + '.' +
    instance.name + '-' + variables.components[0] + 's.' + instance.namespace + '.svc:9090')
  bootstrap: instance.name + '-bootstrap.' + instance.namespace + '.svc'
  minInSync: 'params.MIN_INSYNC_REPLICAS != null ? params.MIN_INSYNC_REPLICAS : params.REPLICATION_FACTOR >= 3 ? 2 : 1'
  shrinks: outputs.sets.brokers > params.BROKERS

  # Security
  tls: params.TLS || params.TLS_SECRET != null
  generatesTls: params.TLS && params.TLS_SECRET == null
  caSecret: "variables.generatesTls ? instance.name + '-ca' : params.TLS_SECRET"
  tlsServices: "[instance.name + '-bootstrap']"
  tlsPodServices: variables.components.map(component, instance.name + '-' + component + 's')
  internalTls: 'params.INTERNAL_TLS != null ? params.INTERNAL_TLS : has(state.installedWithTls)'
  clientProtocol: "(params.USERS_SECRET != null ? 'SASL_' : '') + (variables.tls ? 'SSL' : 'PLAINTEXT')"
  # Without an ACL, the package's authorizer allows everything, or denies it if the Instance was installed with ACLS.
  authorizer: >-
    params.AUTHENTICATION == 'none' || 'authorizer.class.name' in params.SERVER_CONFIG ? 'other'
    : has(state.installedWithAcls) ? 'denies' : 'allows'

  # The external listener
  externalIds: "params.EXTERNAL_HOST == null ? [] : ['bootstrap'] + range(0, params.BROKERS).map(n, string(n))"
  externalHosts: variables.externalIds.map(id, params.EXTERNAL_HOST.replace('{id}', id))
  selectorLabels: "object.metadata.name.matches('-external-[0-9]+$') ? ['statefulset.kubernetes.io/pod-name'] : []"

triggers:
  - name: users-changed
    enabled: params.USERS_SECRET != null
    watch: { apiVersion: v1, kind: Secret, name: '{{params.USERS_SECRET}}' }
    when: object != null && has(state.users) && object.metadata.resourceVersion != state.users
    plan: users
    # A removed user must not wait for a move or a roll, which can take hours.
    preempt: true

# Kubernetes finds nothing wrong with a set that was scaled down by hand.
health:
  - apiVersion: apps/v1
    kind: StatefulSet
    healthy: "object.spec.replicas >= (object.metadata.name.endsWith('-broker') ? params.BROKERS : params.CONTROLLERS)"

# Broker 0 never leaves, so the tools run there. A script exits with 1 to be tried again, and with 3 to refuse.
x-tool: &tool
  pod: '{{instance.name}}-broker-0'
  container: kafka
  until: exitCode == 0
  failWhen: exitCode == 3
x-rate: &rate '{{floor (quantity (default params.MOVE_BYTES_PER_SECOND "0"))}}'
x-brokers: &brokers { kplan.dev/instance: '{{instance.name}}', app.kubernetes.io/component: broker }

tasks:
  - name: sets
    description: What is there now. After an interrupted run, neither the old nor the new parameters say that.
    kind: Get
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      selector: { kplan.dev/instance: '{{instance.name}}' }
      outputs:
        components: variables.components.filter(each, objects.exists(set, set.metadata.name.endsWith(each)))
        brokers: max([0] + objects.filter(set, set.metadata.name.endsWith('broker')).map(set, set.spec.replicas))
        authorities: >-
          (objects.filter(set, has(set.metadata.annotations) && 'kafka.kplan.dev/authorities' in set.metadata.annotations)
          .map(set, set.metadata.annotations['kafka.kplan.dev/authorities']) + [''])[0]
  - name: grow-disks
    kind: ExpandVolumes
    spec:
      statefulSet: '{{instance.name}}-{{item}}'
      claim: data
      size: '{{ternary (eq item "broker") params.DISK_SIZE params.CONTROLLER_DISK_SIZE}}'
  - name: scale
    kind: Scale
    spec: { statefulSet: '{{instance.name}}-broker', replicas: '{{params.BROKERS}}' }
  - name: unregister
    kind: Exec
    spec: { <<: *tool, command: [bash, /etc/kplan/kafka/unregister.sh, '{{item}}'] }
  - { name: external, kind: Apply, spec: { resources: [external-services.yaml] } }
  - { name: delete-claim, kind: Delete, spec: { resources: [surplus-claim.yaml] } }
  - name: roll
    kind: Roll
    spec:
      statefulSet: '{{instance.name}}-{{item}}'
      container: kafka
      before: [bash, /etc/kplan/kafka/gate.sh, before]
      after: [bash, /etc/kplan/kafka/gate.sh, after]
      last: [bash, /etc/kplan/kafka/is-active-controller.sh]
      all: '{{eq run.plan "restart"}}'
  - name: ready
    kind: Wait
    spec:
      apiVersion: apps/v1
      kind: StatefulSet
      selector: { kplan.dev/instance: '{{instance.name}}' }
      outputs:
        rolled: objects.all(set, has(set.status.updatedReplicas) && set.status.updatedReplicas == set.spec.replicas)

plans:
  deploy:
    description: Installs the cluster, and carries out any change of size, disks, image or settings.
    message: >-
      Kafka is at {{variables.bootstrap}}:9092.
      {{~#if (and outputs.sets.brokers (lt outputs.sets.brokers params.BROKERS))}}
      The new brokers are empty until you run the rebalance plan.{{/if}}
    steps:
      - { name: sets, tasks: [sets], timeout: 2m }
      - name: claims
        description: A broker's claim goes last, so it marks a removal that is not finished.
        kind: Get
        spec:
          apiVersion: v1
          kind: PersistentVolumeClaim
          selector: *brokers
          outputs: { surplus: 'objects.map(claim, ordinal(claim)).filter(id, id >= params.BROKERS)' }
      - name: no-forgotten-disks
        kind: Assert
        spec:
          that: "'broker' in outputs.sets.components || size(outputs.claims.surplus) == 0"
          message: >-
            There are disks of an earlier installation with more than {{params.BROKERS}} brokers, which may hold partitions.
            Set BROKERS to their number, and lower it afterwards.
      - name: installed-with
        description: Running servers cannot change how they talk to each other, or what they allow without an ACL.
        when: previous == null && size(outputs.sets.components) == 0
        kind: Remember
        spec:
          installedWithTls: '{{ternary params.TLS true null}}'
          installedWithAcls: '{{ternary (ne params.ACLS null) true null}}'
      - name: keeps-tls
        kind: Assert
        spec:
          that: variables.tls || !variables.internalTls
          message: The servers use TLS among themselves, so it cannot be switched off. Uninstall and install again, which keeps the disks.
      - name: topics-fit
        when: variables.shrinks
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/move.sh, check, '{{params.BROKERS}}'] }
        timeout: 5m
      - name: for-trial
        kind: Apply
        spec: { resources: [job-files.yaml, certificates.yaml, rack-account.yaml] }
      - name: trial
        description: Before the servers' ConfigMap and template change, because any pod that restarts takes those.
        kind: Apply
        spec: { resources: [try-settings-job.yaml] }
      # Before the shrink, which fills the disks that stay.
      - { name: disks, forEach: outputs.sets.components, tasks: [grow-disks], timeout: 30m }
      - name: drain
        when: variables.shrinks
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/move.sh, drain, '{{params.BROKERS}}', *rate] }
        timeout: 24h
      - { name: stop, when: variables.shrinks, tasks: [scale] }
      - name: sweep
        description: A topic may have been created on a broker between its draining and its stop.
        when: variables.shrinks || size(outputs.claims.surplus) > 0
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/move.sh, sweep, '{{params.BROKERS}}'] }
        timeout: 24h
      - { name: forget, forEach: outputs.claims.surplus, tasks: [unregister, delete-claim] }
      - name: objects
        kind: Apply
        spec: { resources: [secrets.yaml, config.yaml, services.yaml, connection.yaml, network-policy.yaml] }
      - { name: keep-external, when: previous != null && has(previous.EXTERNAL_HOST), tasks: [external] }
      # These two do not wait, because it may take the roll to mend a broken pod.
      - { name: controllers, kind: Apply, spec: { resources: [controllers.yaml], wait: false } }
      - name: brokers
        kind: Apply
        spec: { resources: [brokers.yaml], preserve: [spec.replicas], wait: false }
      - name: grow
        when: "'broker' in outputs.sets.components && outputs.sets.brokers < params.BROKERS"
        tasks: [scale]
      - { name: roll, forEach: outputs.sets.components, tasks: [roll], timeout: 6h }
      - { name: ready, tasks: [ready] }
      - name: kept-disks
        forEach: variables.components.filter(each, !(each in outputs.sets.components))
        tasks: [grow-disks]
        timeout: 30m
      - name: certificates
        forEach: variables.components.filter(each, variables.servers[each].tls)
        kind: Exec
        spec:
          selector: { <<: *brokers, app.kubernetes.io/component: '{{item}}' }
          command: [bash, /etc/kplan/kafka/certificates-in-use.sh]
          until: exitCode == 0
          failWhen: exitCode == 3
        timeout: 5m
      - name: min-in-sync
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/min-in-sync.sh, '{{variables.minInSync}}'] }
        timeout: 5m
      - { name: users, plan: users }
      - { name: open-external, description: Only once the ACLs hold., tasks: [external] }
      - { name: monitoring, kind: Apply, spec: { resources: [monitoring.yaml] } }
      - { name: topics, plan: topics }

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
    steps:
      - { name: validation, kind: Apply, spec: { resources: [validation-job.yaml] }, timeout: 10m }

  restart:
    description: Restarts every server, one at a time and the active controller last.
    steps:
      - { name: roll, forEach: variables.components, tasks: [roll], timeout: 6h }
      - { name: validation, plan: validation }

  topics:
    description: Creates the topics in TOPICS, and brings their partitions and settings into line.
    steps:
      - name: topics
        when: size(params.TOPICS) > 0
        kind: Apply
        spec: { resources: [topics-job.yaml] }
        timeout: 1h
      - { name: validation, plan: validation }

  users:
    description: Brings the logins into line with USERS_SECRET, and the ACLs with ACLS.
    message: '{{#if (eq params.AUTHENTICATION "none")}}There are no users, because AUTHENTICATION is none{{else}}The users are up to date{{/if}}'
    steps:
      - name: secret
        when: params.USERS_SECRET != null
        kind: Wait
        spec:
          apiVersion: v1
          kind: Secret
          name: '{{params.USERS_SECRET}}'
          outputs: { version: object.metadata.resourceVersion }
      - { name: begin, kind: Remember, spec: { settingUsers: '{{default outputs.secret.version null}}' } }
      - name: set
        when: params.AUTHENTICATION != 'none'
        kind: Apply
        spec: { resources: [users-job.yaml] }
        timeout: 30m
    finally:
      - name: note
        description: An empty version fires the trigger. That is needed after a failure, or if its run came in between, since the two Jobs may have crossed.
        kind: Remember
        spec:
          users: '{{ternary params.USERS_SECRET (ternary run.failed "" (default state.settingUsers "")) null}}'
          settingUsers: null

  remove-user:
    description: Deletes a user's SCRAM credential.
    parameters:
      - name: USER
        pattern: '^[a-zA-Z0-9_.][a-zA-Z0-9_.-]*$'
        description: Take it out of USERS_SECRET first, or the next change brings it back.
    steps:
      - { name: remove, kind: Apply, spec: { resources: [remove-user-job.yaml] }, timeout: 5m }

  rebalance:
    description: Spreads replicas and leaders evenly over the racks and brokers.
    # So that a new throttle need not wait for the moves that it is meant for.
    interruptible: true
    steps:
      - { name: ready, tasks: [ready, sets] }
      - name: move
        kind: Exec
        spec:
          <<: *tool
          command: [bash, /etc/kplan/kafka/move.sh, rebalance, '{{outputs.sets.brokers}}', *rate]
        timeout: 24h

  throttle:
    description: Gives the moves that are under way the rate in MOVE_BYTES_PER_SECOND.
    steps:
      - name: throttle
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/move.sh, throttle, '{{params.BROKERS}}', *rate] }
        timeout: 5m

  finalize-upgrade:
    description: After an approval, raises the metadata version and feature levels to those of the image.
    message: The metadata version is {{outputs.features.TARGET}}.
    steps:
      - { name: ready, tasks: [ready], timeout: 5m }
      - name: rolled
        kind: Assert
        spec:
          that: outputs.ready.rolled
          message: Some servers have not been rolled yet. Finish the deploy plan first.
      - name: features
        kind: Exec
        spec: { <<: *tool, command: [bash, /etc/kplan/kafka/features.sh, show], outputs: true }
        timeout: 5m
      - name: approval
        when: outputs.features.LEVELS != ''
        kind: Approve
        spec:
          message: >-
            Take the metadata version from {{outputs.features.CURRENT}} to {{outputs.features.TARGET}}
            ({{outputs.features.LEVELS}})? This may not be reversible: older Kafka versions will no longer start.
      - name: raise
        when: outputs.features.LEVELS != ''
        kind: Exec
        spec:
          { <<: *tool, command: [bash, /etc/kplan/kafka/features.sh, raise, '{{outputs.features.LEVELS}}'] }
        timeout: 5m
