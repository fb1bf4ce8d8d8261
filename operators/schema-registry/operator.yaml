# yaml-language-server: $schema=../../schemas/operator.json
apiVersion: kplan.dev/v1
name: schema-registry
operatorVersion: 1.2.0
appVersion: 8.1.0
kubernetesVersion: '>=1.28'
description: Confluent Schema Registry or Karapace, on a kplan Kafka, a Strimzi Kafka or any other
imports: [../common, ../common/health, ../common/tls, ../common/monitoring, ./strimzi]

variables:
  image: >-
    params.IMAGE != null ? params.IMAGE :
    params.SERVER == 'karapace' ? 'ghcr.io/aiven-open/karapace:6.2.0' : 'confluentinc/cp-schema-registry:8.1.0'
  scheme: "params.TLS ? 'https' : 'http'"
  servicePorts: '[8081]'
  tlsServices: '[instance.name]'
  tlsPodServices: '[]'
  login: params.AUTHENTICATION == 'basic'
  logins: params.USERS + ['kplan']
  kafka: "params.KAFKA_INSTANCE != null ? params.KAFKA_INSTANCE : instance.name + '-kafka'"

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

      - name: registry
        steps:
          - { name: strimzi, when: params.KAFKA_SOURCE == 'strimzi', plan: strimzi }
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
