# yaml-language-server: $schema=../../../schemas/library.json
# Finds out how the registry reaches a Strimzi Kafka. Its templates read the outputs of `listener` and `user`.
variables:
  strimziApi: "'kafka.strimzi.io/' + params.STRIMZI_API_VERSION"
  strimziUser: 'params.STRIMZI_USER != null ? params.STRIMZI_USER : instance.name'
  strimziCa: "params.KAFKA_CA_SECRET != null ? params.KAFKA_CA_SECRET : params.STRIMZI_CLUSTER + '-cluster-ca-cert'"
  listener: object.spec.kafka.listeners.filter(l, l.name == params.STRIMZI_LISTENER)[0]
  addresses: object.status.listeners.filter(l, l.name == params.STRIMZI_LISTENER).map(l, l.bootstrapServers)

x-kafka: &kafka { apiVersion: '{{variables.strimziApi}}', kind: Kafka, name: '{{params.STRIMZI_CLUSTER}}' }

plans:
  strimzi:
    description: Waits for Strimzi's listener, the registry's KafkaUser and their Secrets.
    internal: true
    phases:
      - name: kafka
        when: params.KAFKA_SOURCE == 'strimzi'
        steps:
          - name: listeners
            description: Reads the spec alone, so that a wrong name is refused without waiting for Kafka.
            kind: Wait
            timeout: 1h
            spec:
              <<: *kafka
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
              <<: *kafka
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

      - name: credentials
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

      - name: trust
        when: params.KAFKA_SOURCE == 'strimzi' && outputs.listener.TLS
        steps:
          - name: ca
            kind: Wait
            spec:
              apiVersion: v1
              kind: Secret
              name: '{{variables.strimziCa}}'
              until: "'ca.crt' in object.data"
