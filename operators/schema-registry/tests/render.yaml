# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: Strimzi's brokers are trusted through the cluster's CA, not the user's Secret
    steps:
      - render:
          instance: registry
          parameters: { KAFKA_SOURCE: strimzi, STRIMZI_CLUSTER: events }
          outputs:
            listener: { BOOTSTRAP: 'events:9093', TLS: true, AUTHENTICATION: tls, ACLS: false }
            user: { NAME: CN=registry, SECRET: app }
        assert:
          - { kind: KafkaUser, name: registry, that: '!has(object.spec.authorization)' }
          - kind: Deployment
            name: registry
            that: >-
              object.spec.template.spec.volumes[2].projected.sources.filter(s, has(s.secret))
              .map(s, s.secret.name + '/' + s.secret.items[0].key)
              == ['events-cluster-ca-cert/ca.crt', 'app/user.crt', 'app/user.key']

  - name: a plain Strimzi listener needs no user
    steps:
      - render:
          instance: registry
          parameters: { KAFKA_SOURCE: strimzi, STRIMZI_CLUSTER: events, STRIMZI_LISTENER: plain }
          outputs:
            listener: { BOOTSTRAP: 'events:9092', TLS: false, AUTHENTICATION: none, ACLS: false }
        assert:
          - { kind: KafkaUser, absent: true }
          - kind: Deployment
            name: registry
            that: object.spec.template.spec.volumes[2].projected.sources.all(s, !has(s.secret))

  - name: a CA implies TLS, and a user SASL
    steps:
      - render:
          instance: registry
          parameters:
            KAFKA_SOURCE: bootstrap
            KAFKA_BOOTSTRAP: a:9093,b:9093
            KAFKA_CA_SECRET: ca
            KAFKA_USER: app
            KAFKA_PASSWORD_SECRET: login
            KAFKA_SASL_MECHANISM: PLAIN
        assert:
          - kind: Deployment
            name: registry
            that: >-
              object.spec.template.spec.containers[0].env.filter(e, e.name.startsWith('KAFKA_')).map(e, e.value)
              == ['a:9093,b:9093', 'true', 'PLAIN', 'app']

  - name: no Service is linked into the pods, and the platform may assign the UIDs
    steps:
      - render: { instance: registry, platform: { assignsUids: true } }
        assert:
          - kind: Deployment
            name: registry
            that: '[object.spec.template.spec].all(pod, !pod.enableServiceLinks && !has(pod.securityContext.runAsUser))'

  - name: settings of another source are refused, not ignored
    steps:
      - render: { parameters: { KAFKA_BOOTSTRAP: 'kafka:9092' } }
        expect: { error: Set KAFKA_SOURCE=bootstrap and KAFKA_BOOTSTRAP together }
      - render: { parameters: { KAFKA_SOURCE: strimzi } }
        expect: { error: STRIMZI_CLUSTER }
      - render: { parameters: { KAFKA_INSTANCE: events, KAFKA_PARAMETERS: { BROKERS: 1 } } }
        expect: { error: KAFKA_PARAMETERS }
      - render: { parameters: { KAFKA_SOURCE: strimzi, STRIMZI_CLUSTER: events, KAFKA_USER: app } }
        expect: { error: Use STRIMZI_USER }
