# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: the defaults are three combined servers that only the plans restart
    steps:
      - render: {}
        assert:
          - kind: StatefulSet
            that: size(objects) == 1 && object.spec.replicas == 3 && object.spec.updateStrategy.type == 'OnDelete'
          - { kind: PodDisruptionBudget, that: object.spec.maxUnavailable == 1 }
          - { kind: NetworkPolicy, absent: true }
          - { kind: Secret, name: kafka-instance-metrics, absent: true }

  - name: separate controllers have their own pods and IDs
    steps:
      - render: { parameters: { SEPARATE_CONTROLLERS: true, CONTROLLERS: 5 } }
        assert:
          - { kind: StatefulSet, name: kafka-instance-controller, that: object.spec.replicas == 5 }
          - { kind: PodDisruptionBudget, name: kafka-instance-controller }
          - kind: StatefulSet
            name: kafka-instance-broker
            that: >-
              object.spec.template.spec.containers[0].env.exists(variable, variable.name == 'VOTERS' &&
              variable.value.endsWith(',1004@kafka-instance-controller-4.kafka-instance-controllers.default.svc:9090'))

  - name: the client protocol follows the Secrets
    steps:
      - render: { parameters: { TLS_SECRET: tls } }
        assert:
          - {
              kind: ConfigMap,
              name: &connection kafka-instance-connection,
              that: "object.data['security.protocol'] == 'SSL'",
            }
      - render: { parameters: { AUTHENTICATION: scram-sha-512, USERS_SECRET: users } }
        assert:
          - {
              kind: ConfigMap,
              name: *connection,
              that: "object.data['security.protocol'] == 'SASL_PLAINTEXT'",
            }

  - name: clients of a generated certificate are led to a Secret with no key
    steps:
      - render: { parameters: { TLS: true } }
        assert:
          - { kind: ConfigMap, name: *connection, that: "object.data['tls-secret'] == 'kafka-instance-ca'" }

  - name: an authorizer of the user's own keeps denying what has no ACL
    steps:
      - render:
          parameters:
            AUTHENTICATION: scram-sha-512
            USERS_SECRET: users
            SERVER_CONFIG: { authorizer.class.name: com.example.Authorizer }
        assert:
          - kind: ConfigMap
            name: kafka-instance-config
            that: "!object.data['server.properties'].contains('allow.everyone')"

  - name: only a new cluster takes its internal protocol from TLS, and begins closed with ACLS
    steps:
      - render:
          parameters: &mutual { TLS: true, AUTHENTICATION: tls, CLIENT_CA_SECRET: clients, ACLS: {} }
          outputs: { sets: { components: [], brokers: 0, authorities: '' } }
        assert:
          - kind: StatefulSet
            that: object.spec.template.spec.containers[0].env[0].value == 'SASL_SSL'
          - kind: ConfigMap
            name: kafka-instance-config
            that: object.data['server.properties'].contains('allow.everyone.if.no.acl.found=false')
      - name: servers exist, although no deploy has completed
        render:
          parameters: *mutual
          outputs: { sets: { components: [broker], brokers: 3, authorities: '' } }
        assert:
          - kind: StatefulSet
            that: object.spec.template.spec.containers[0].env[0].value == 'SASL_PLAINTEXT'
          - kind: ConfigMap
            name: kafka-instance-config
            that: object.data['server.properties'].contains('allow.everyone.if.no.acl.found=true')

  - name: each broker has a load balancer with its own name
    steps:
      - render:
          parameters:
            TLS: true
            AUTHENTICATION: scram-sha-512
            USERS_SECRET: users
            EXTERNAL_HOST: kafka-{id}.example.com
            EXTERNAL_ANNOTATIONS: { dns: 'kafka-{id}.example.com' }
        assert:
          - kind: Service
            that: >-
              objects.filter(each, has(each.spec.type) && each.spec.type == 'LoadBalancer')
              .map(each, each.metadata.annotations.dns.split('.')[0]) == ['kafka-bootstrap', 'kafka-0', 'kafka-1', 'kafka-2']

  - name: the ACLs are in the Job that sets the logins, where a refused update cannot replace them
    steps:
      - render:
          parameters: &with-acls
            TLS: true
            AUTHENTICATION: scram-sha-512
            USERS_SECRET: users
            ACLS: { shop: { groups: { '$(a)': [Read] } } }
        assert:
          - kind: Job
            name: kafka-instance-users
            that: object.spec.template.spec.containers[0].args == ['denies', 'groups $$(a) Read shop\n']
      - render: { parameters: { <<: *with-acls, ACLS: {} } }
        assert:
          - {
              kind: Job,
              name: kafka-instance-users,
              that: "object.spec.template.spec.containers[0].args == ['denies', '']",
            }

  - name: the external Services come after the ACLs, and keep clear of their earlier ports
    steps:
      - render:
          {
            parameters:
              &outside { <<: *with-acls, EXTERNAL_HOST: kafka.example.com, EXTERNAL_NODE_PORT: 30001 },
          }
        assert:
          - objects.map(each, each.metadata.name).join(' ').matches('-users .*-external-bootstrap')
          - "!objects.map(each, each.metadata.name).join(' ').matches('-external-.*-users')"
      - render:
          {
            parameters: *outside,
            previous:
              {
                <<: *outside,
                EXTERNAL_NODE_PORT: 30000,
                BROKERS: 3,
                DISK_SIZE: 10Gi,
                CONTROLLER_DISK_SIZE: 5Gi,
              },
          }
        expect: { error: node ports overlap }

  - name: a move off a stopped broker has no throttle
    steps:
      - render: { parameters: { MOVE_BYTES_PER_SECOND: 1Mi } }
        assert:
          - { task: drain, that: "string(spec.command[4]) == '1048576'" }
          - { task: sweep, that: size(spec.command) == 4 }

  - name: OpenShift chooses the user
    steps:
      - render: { platform: { assignsUids: true }, parameters: { TOPICS: [{ name: orders }] } }
        assert:
          - { kind: StatefulSet, that: &no-user '!has(object.spec.template.spec.securityContext.runAsUser)' }
          - { kind: Job, name: kafka-instance-topics, that: *no-user }

  - name: the network policy keeps clients off the internal ports
    steps:
      - render:
          parameters:
            NETWORK_POLICY: true
            NETWORK_POLICY_CLIENTS: [{ namespaceSelector: { matchLabels: { team: shop } } }]
        assert:
          - kind: NetworkPolicy
            that: >-
              object.spec.ingress.filter(rule, has(rule.from[0].namespaceSelector))
              .map(rule, rule.ports.map(each, each.port)) == [[9092]]

  - name: values that cannot work are refused
    steps:
      - render: { parameters: { BROKERS: 2, REPLICATION_FACTOR: 2 } }
        expect: { error: BROKERS cannot be below CONTROLLERS }
      - render: { parameters: { BROKERS: 2, CONTROLLERS: 1 } }
        expect: { error: BROKERS cannot be below REPLICATION_FACTOR }
      - render: { parameters: { TOPICS: [{ name: wide, replicationFactor: 4 }] } }
        expect: { error: replicationFactor of a topic }
      - render: { parameters: { TOPICS: [{ name: twice }, { name: twice }] } }
        expect: { error: names a topic twice }
      - render: { parameters: { TOPICS: [{ name: 'two words' }] } }
        expect: { error: TOPICS }
      - render: { parameters: { MIN_INSYNC_REPLICAS: 4 } }
        expect: { error: cannot be above REPLICATION_FACTOR }
      - render: { parameters: { AUTHENTICATION: tls } }
        expect: { error: need TLS_SECRET }
      - render: { parameters: { USERS_SECRET: users } }
        expect: { error: AUTHENTICATION=scram-sha-512 together }
      - render: { parameters: { TLS: true, AUTHENTICATION: tls } }
        expect: { error: needs CLIENT_CA_SECRET }
      - render:
          parameters: *mutual
          previous: { AUTHENTICATION: scram-sha-512, USERS_SECRET: users }
        expect: { error: Set ACLS before you change AUTHENTICATION }
      - render: { parameters: { ACLS: {} } }
        expect: { error: ACLS needs AUTHENTICATION }
      - render: { parameters: { ACLS: { shop: { topics: { 'a*b': [Read] } } } } }
        expect: { error: a*b }
      - render: { parameters: { ACLS: { shop: { groups: { shop: [Write] } } } } }
        expect: { error: Write }
      - render: { parameters: { TLS: true, EXTERNAL_HOST: 'kafka-{id}.example.com' } }
        expect: { error: needs TLS and AUTHENTICATION }
      - render:
          parameters: { TLS_SECRET: tls, AUTHENTICATION: tls, EXTERNAL_HOST: kafka.example.com }
        expect: { error: 'must contain {id}' }
      - render: { parameters: { SERVER_CONFIG: { log.dirs: /tmp } } }
        expect: { error: which the package owns }
      - render: { parameters: { SERVER_CONFIG: { num.partitions: "1\nlog.dirs=/tmp" } } }
        expect: { error: SERVER_CONFIG }
      - render: { parameters: { DISK_SIZE: 5Gi }, previous: { DISK_SIZE: 10Gi, CONTROLLER_DISK_SIZE: 5Gi } }
        expect: { error: Disks cannot shrink }
