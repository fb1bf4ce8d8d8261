# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: schema-registry
operatorVersion: 1.1.0
appVersion: 8.1.0
kubernetesVersion: '>=1.28'
description: Confluent Schema Registry or Karapace, on a kplan Kafka, a Strimzi Kafka or any other

x-kafka-instance: &kafka-instance '{{default params.KAFKA_INSTANCE (concat instance.name "-kafka")}}'

x-strimzi-kafka: &strimzi-kafka
  apiVersion: kafka.strimzi.io/{{params.STRIMZI_API_VERSION}}
  kind: Kafka
  name: '{{params.STRIMZI_CLUSTER}}'

health:
  - &user-health
    apiVersion: kafka.strimzi.io/v1
    kind: KafkaUser
    healthy: object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  - { <<: *user-health, apiVersion: kafka.strimzi.io/v1beta2 }
  # Kubernetes finds nothing wrong with a Deployment of no pods, or with a Service that leads nowhere.
  - { apiVersion: apps/v1, kind: Deployment, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in [8081]) || string(each.targetPort) == string(each.port))
      && size(object.spec.selector) == 3 && object.spec.selector['app.kubernetes.io/instance'] == instance.name

tasks:
  # A kplan Kafka
  - name: install-kafka
    kind: Operator
    spec:
      package: kafka
      instanceName: *kafka-instance
      parameters: '{{params.KAFKA_PARAMETERS}}'
  - name: kafka-ready
    kind: Wait
    spec: { apiVersion: kplan.dev/v1, kind: Instance, name: *kafka-instance }
  - name: kafka
    kind: Wait
    spec:
      apiVersion: v1
      kind: ConfigMap
      name: '{{default params.KAFKA_INSTANCE (concat instance.name "-kafka")}}-connection'
      outputs:
        BOOTSTRAP: object.data['bootstrap.servers']
        AUTHENTICATION: object.data['authentication']
        MECHANISM: object.data['sasl.mechanism']
        TLS_SECRET: object.data['tls-secret']
        USERS_SECRET: object.data['users-secret']
        REPLICATION_FACTOR: object.data['replication-factor']
  - name: credentials-given
    kind: Assert
    spec:
      that: >-
        (outputs.kafka.AUTHENTICATION != 'tls' || params.KAFKA_CLIENT_SECRET != null)
        && (outputs.kafka.AUTHENTICATION != 'scram-sha-512' || params.KAFKA_USER != null)
      message: >-
        Kafka has AUTHENTICATION={{outputs.kafka.AUTHENTICATION}}:
        set {{ternary (eq outputs.kafka.AUTHENTICATION "tls") "KAFKA_CLIENT_SECRET" "KAFKA_USER"}}

  # Strimzi
  - name: listeners
    kind: Wait
    description: Reads the spec alone, so that a wrong name is refused without waiting for Kafka.
    spec:
      <<: *strimzi-kafka
      until: 'true'
      outputs:
        NAMES: object.spec.kafka.listeners.map(l, l.name)
  - name: listener-known
    kind: Assert
    spec:
      that: params.STRIMZI_LISTENER in outputs.listeners.NAMES
      message: >-
        Kafka {{params.STRIMZI_CLUSTER}} has no listener named {{params.STRIMZI_LISTENER}}.
        Set STRIMZI_LISTENER to one of: {{join outputs.listeners.NAMES ", "}}
  - name: strimzi-ready
    kind: Wait
    spec: *strimzi-kafka
  - name: listener
    kind: Wait
    spec:
      <<: *strimzi-kafka
      until: object.status.listeners.exists(l, l.name == params.STRIMZI_LISTENER && has(l.bootstrapServers))
      outputs:
        BOOTSTRAP: object.status.listeners.filter(l, l.name == params.STRIMZI_LISTENER)[0].bootstrapServers
        TLS: object.spec.kafka.listeners.filter(l, l.name == params.STRIMZI_LISTENER)[0].tls
        AUTHENTICATION: >-
          object.spec.kafka.listeners.filter(l, l.name == params.STRIMZI_LISTENER)
          .map(l, has(l.authentication) ? l.authentication.type : 'none')[0]
        # Strimzi rejects a user with rules where no authorizer takes them.
        ACLS: >-
          has(object.spec.kafka.authorization) && [object.spec.kafka.authorization].all(a,
          a.type == 'simple' || (has(a.supportsAdminApi) && a.supportsAdminApi))
  - name: listener-usable
    kind: Assert
    spec:
      that: outputs.listener.AUTHENTICATION in ['none', 'tls', 'scram-sha-512']
      message: >-
        The listener {{params.STRIMZI_LISTENER}} has {{outputs.listener.AUTHENTICATION}} authentication.
        The registry needs one with tls, scram-sha-512 or none
  - name: make-user
    kind: Apply
    spec: { resources: [kafka-user.yaml], wait: false }
  - name: user
    kind: Wait
    spec:
      apiVersion: kafka.strimzi.io/{{params.STRIMZI_API_VERSION}}
      kind: KafkaUser
      name: '{{default params.STRIMZI_USER instance.name}}'
      outputs:
        AUTHENTICATION: "has(object.spec.authentication) ? object.spec.authentication.type : 'no'"
        NAME: 'has(object.status.username) ? object.status.username : object.metadata.name'
        SECRET: 'has(object.status.secret) ? object.status.secret : object.metadata.name'
  - name: user-fits
    kind: Assert
    spec:
      that: outputs.user.AUTHENTICATION == outputs.listener.AUTHENTICATION
      message: >-
        KafkaUser {{default params.STRIMZI_USER instance.name}} has {{outputs.user.AUTHENTICATION}} authentication,
        but the listener {{params.STRIMZI_LISTENER}} wants {{outputs.listener.AUTHENTICATION}}
  - name: user-secret
    kind: Wait
    spec:
      apiVersion: v1
      kind: Secret
      name: '{{outputs.user.SECRET}}'
      until: "(outputs.listener.AUTHENTICATION == 'tls' ? 'user.key' : 'password') in object.data"
  - name: cluster-ca
    kind: Wait
    spec:
      apiVersion: v1
      kind: Secret
      name: '{{default params.KAFKA_CA_SECRET (concat params.STRIMZI_CLUSTER "-cluster-ca-cert")}}'
      until: "'ca.crt' in object.data"

  # The registry
  - name: scripts
    kind: Apply
    spec: { resources: [scripts.yaml] }
  - name: topic
    kind: Apply
    spec: { resources: [topic-job.yaml] }
  - name: network-policy
    kind: Apply
    spec: { resources: [network-policy.yaml], when: params.NETWORK_POLICY }
  - name: registry
    kind: Apply
    spec: { resources: [metrics-secret.yaml, service.yaml, deployment.yaml, pdb.yaml] }
  - name: compatibility
    kind: Apply
    spec: { resources: [compatibility-job.yaml] }
  - name: validate
    kind: Apply
    spec: { resources: [validation-job.yaml] }

x-compatibility-phase: &compatibility-phase
  name: compatibility
  description: A level that was ever stored through the API beats any configured one.
  steps:
    - { name: set-and-read-back, timeout: 10m, tasks: [compatibility] }

x-validation-phase: &validation-phase
  name: validation
  steps:
    - { name: write-and-read, timeout: 10m, tasks: [validate] }

x-how-to-connect: &how-to-connect >-
  The registry is at http://{{instance.name}}.{{instance.namespace}}.svc.{{platform.clusterDomain}}:8081

plans:
  deploy:
    description: Finds Kafka, makes the schemas topic, and installs or rolls the registry.
    message: *how-to-connect
    phases:
      - name: kafka
        when: params.KAFKA_SOURCE == 'kplan'
        steps:
          - { name: install, when: params.KAFKA_INSTANCE == null, timeout: 12h, tasks: [install-kafka] }
          - { name: connection, tasks: [kafka-ready, kafka, credentials-given] }
      - name: strimzi
        when: params.KAFKA_SOURCE == 'strimzi'
        steps:
          - name: kafka
            timeout: 1h
            tasks: [listeners, listener-known, strimzi-ready, listener, listener-usable]
          - name: make-user
            when: outputs.listener.AUTHENTICATION != 'none' && params.STRIMZI_USER == null
            tasks: [make-user]
          - name: user
            when: outputs.listener.AUTHENTICATION != 'none'
            timeout: 1h
            tasks: [user, user-fits, user-secret]
          - { name: trust, when: outputs.listener.TLS, tasks: [cluster-ca] }
      - name: registry
        steps:
          - { name: topic, timeout: 10m, tasks: [scripts, topic] }
          - { name: pods, tasks: [network-policy, registry] }
      - *compatibility-phase
      - *validation-phase

  compatibility:
    description: Stores the global compatibility level and reads it back.
    message: The compatibility level is {{outputs.compatibility.LEVEL}}
    phases: [*compatibility-phase, *validation-phase]

  validation:
    description: Registers a schema, reads it back and removes it.
    message: *how-to-connect
    check: true
    phases: [*validation-phase]
