# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: schema-registry
operatorVersion: 1.2.0
appVersion: 8.1.0
kubernetesVersion: '>=1.28'
description: Confluent Schema Registry or Karapace, on a kplan Kafka, a Strimzi Kafka or any other
imports: [../common, ../common/tls, ../common/monitoring]

variables:
  image: >-
    params.IMAGE != null ? params.IMAGE :
    params.SERVER == 'karapace' ? 'ghcr.io/aiven-open/karapace:6.2.0' : 'confluentinc/cp-schema-registry:8.1.0'
  scheme: "params.TLS ? 'https' : 'http'"
  tlsServices: '[instance.name]'
  tlsPodServices: '[]'
  login: params.AUTHENTICATION == 'basic'
  logins: params.USERS + ['kplan']
  kafka: "params.KAFKA_INSTANCE != null ? params.KAFKA_INSTANCE : instance.name + '-kafka'"
  strimziApi: "'kafka.strimzi.io/' + params.STRIMZI_API_VERSION"
  strimziUser: 'params.STRIMZI_USER != null ? params.STRIMZI_USER : instance.name'
  strimziCa: "params.KAFKA_CA_SECRET != null ? params.KAFKA_CA_SECRET : params.STRIMZI_CLUSTER + '-cluster-ca-cert'"
  listener: object.spec.kafka.listeners.filter(l, l.name == params.STRIMZI_LISTENER)[0]
  addresses: object.status.listeners.filter(l, l.name == params.STRIMZI_LISTENER).map(l, l.bootstrapServers)

# Kubernetes finds nothing wrong with a Deployment of no pods, or with a Service that leads nowhere.
health:
  - { apiVersion: apps/v1, kind: Deployment, healthy: object.spec.replicas > 0 }
  - apiVersion: v1
    kind: Service
    healthy: >-
      object.spec.ports.all(each, !(each.port in [8081]) || string(each.targetPort) == string(each.port))
      && size(object.spec.selector) == 3 && object.spec.selector['app.kubernetes.io/instance'] == instance.name

x-strimzi:
  &strimzi { apiVersion: '{{variables.strimziApi}}', kind: Kafka, name: '{{params.STRIMZI_CLUSTER}}' }

plans:
  deploy:
    description: Finds Kafka, makes the schemas topic, and installs or rolls the registry.
    message: &address The registry is at {{variables.scheme}}://{{instance.name}}.{{variables.domain}}:8081
    phases:
      - name: kafka
        when: params.KAFKA_SOURCE == 'kplan'
        steps:
          - name: install-kafka
            kind: Operator
            when: params.KAFKA_INSTANCE == null
            timeout: 12h
            spec:
              package: kafka
              instanceName: '{{variables.kafka}}'
              parameters: '{{params.KAFKA_PARAMETERS}}'
          - name: kafka-ready
            kind: Wait
            spec: { apiVersion: kplan.dev/v1, kind: Instance, name: '{{variables.kafka}}' }
          - name: kafka
            kind: Wait
            spec:
              apiVersion: v1
              kind: ConfigMap
              name: '{{variables.kafka}}-connection'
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

      - name: strimzi
        when: params.KAFKA_SOURCE == 'strimzi'
        steps:
          - name: listeners
            description: Reads the spec alone, so that a wrong name is refused without waiting for Kafka.
            kind: Wait
            timeout: 1h
            spec:
              <<: *strimzi
              until: has(object.spec.kafka)
              outputs: { NAMES: 'object.spec.kafka.listeners.map(l, l.name)' }
          - name: listener-known
            kind: Assert
            spec:
              that: params.STRIMZI_LISTENER in outputs.listeners.NAMES
              message: >-
                Kafka {{params.STRIMZI_CLUSTER}} has no listener named {{params.STRIMZI_LISTENER}}.
                Set STRIMZI_LISTENER to one of: {{join outputs.listeners.NAMES ", "}}
          - name: listener
            kind: Wait
            timeout: 1h
            spec:
              <<: *strimzi
              until: ready(object) && size(variables.addresses) > 0
              outputs:
                BOOTSTRAP: variables.addresses[0]
                TLS: variables.listener.tls
                AUTHENTICATION: "has(variables.listener.authentication) ? variables.listener.authentication.type : 'none'"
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

      - name: strimzi-user
        when: params.KAFKA_SOURCE == 'strimzi' && outputs.listener.AUTHENTICATION != 'none'
        steps:
          - name: make-user
            kind: Apply
            when: params.STRIMZI_USER == null
            spec: { resources: [kafka-user.yaml], wait: false }
          - name: user
            kind: Wait
            timeout: 1h
            spec:
              apiVersion: '{{variables.strimziApi}}'
              kind: KafkaUser
              name: '{{variables.strimziUser}}'
              outputs:
                AUTHENTICATION: "has(object.spec.authentication) ? object.spec.authentication.type : 'no'"
                NAME: 'has(object.status.username) ? object.status.username : object.metadata.name'
                SECRET: 'has(object.status.secret) ? object.status.secret : object.metadata.name'
          - name: user-fits
            kind: Assert
            spec:
              that: outputs.user.AUTHENTICATION == outputs.listener.AUTHENTICATION
              message: >-
                KafkaUser {{variables.strimziUser}} has {{outputs.user.AUTHENTICATION}} authentication,
                but the listener {{params.STRIMZI_LISTENER}} wants {{outputs.listener.AUTHENTICATION}}
          - name: user-secret
            kind: Wait
            timeout: 1h
            spec:
              apiVersion: v1
              kind: Secret
              name: '{{outputs.user.SECRET}}'
              until: "(outputs.listener.AUTHENTICATION == 'tls' ? 'user.key' : 'password') in object.data"

      - name: registry
        steps:
          - name: strimzi-ca
            kind: Wait
            when: params.KAFKA_SOURCE == 'strimzi' && outputs.listener.TLS
            spec:
              apiVersion: v1
              kind: Secret
              name: '{{variables.strimziCa}}'
              until: "'ca.crt' in object.data"
          - { name: job-files, kind: Apply, spec: { resources: [job-files.yaml] } }
          - { name: topic, kind: Apply, timeout: 10m, spec: { resources: [topic-job.yaml] } }
          - name: pods
            kind: Apply
            spec:
              resources: [network-policy.yaml, secrets.yaml, server-files.yaml, service.yaml, deployment.yaml]
          - { name: monitoring, kind: Apply, when: params.MONITORING, spec: { resources: [monitoring.yaml] } }
          - { name: compatibility, plan: compatibility }

  compatibility:
    description: Stores the global compatibility level and reads it back. A stored level beats any configured one.
    message: The compatibility level is {{outputs.compatibility.LEVEL}}
    steps:
      - { name: compatibility, kind: Apply, timeout: 10m, spec: { resources: [compatibility-job.yaml] } }
      - { name: validation, plan: validation }

  validation:
    description: Registers a schema, reads it back and removes it.
    message: *address
    check: true
    steps: [{ name: validate, kind: Apply, timeout: 10m, spec: { resources: [validation-job.yaml] } }]
