# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: Strimzi's brokers are trusted through the cluster's CA, not the user's Secret
    steps:
      - render:
          instance: registry
          parameters: { KAFKA_SOURCE: strimzi, STRIMZI_CLUSTER: events }
          outputs:
            strimzi:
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
            strimzi:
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
      - render: { parameters: { USERS: [orders] } }
        expect: { error: USERS needs AUTHENTICATION=basic }

  - name: logins that cannot work are refused
    steps:
      - render: { parameters: { AUTHENTICATION: basic, USERS: [kplan] } }
        expect: { error: USERS cannot hold kplan }
      - render: { parameters: { AUTHENTICATION: basic, USERS: ['a:b'] } }
        expect: { error: USERS }

  - name: TLS and the login are off until they are asked for, and no Job gets the servers' key
    steps:
      - render: {}
        assert: [{ kind: Secret, absent: true }]
      - render: { instance: registry, parameters: { TLS: true, AUTHENTICATION: basic } }
        assert:
          # A mesh takes the port's name for its protocol.
          - { kind: Service, name: registry, that: "object.spec.ports[0].name == 'https'" }
          - kind: Job
            that: >-
              objects.all(job, job.spec.template.spec.volumes.all(v,
              !has(v.secret) || v.secret.secretName == 'registry-ca'))

  - name: Prometheus finds the metrics, and the network policy lets it in
    steps:
      - render:
          instance: registry
          parameters: { SERVER: karapace, METRICS: true, MONITORING: true, NETWORK_POLICY: true }
        assert:
          - { kind: PodMonitor, name: registry, that: "object.spec.podMetricsEndpoints[0].port == 'metrics'" }
          - {
              kind: NetworkPolicy,
              name: registry,
              that: 'object.spec.ingress[1].ports.exists(p, p.port == 9404)',
            }
          - kind: Deployment
            name: registry
            that: >-
              object.spec.template.metadata.annotations['prometheus.io/port'] == '9404' &&
              object.spec.template.spec.containers[0].ports.exists(p, p.name == 'metrics' && p.containerPort == 9404)
