# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  # Registry
  - name: SERVER
    default: confluent
    enum: [confluent, karapace]
    immutable: true
    description: The program in the image.
  - name: IMAGE
    description: Unset, confluentinc/cp-schema-registry:8.1.0 or ghcr.io/aiven-open/karapace:6.2.0, according to SERVER.
  - name: TOOLS_IMAGE
    default: apache/kafka:4.3.2
    description: An image with Kafka's tools in /opt/kafka, which makes the schemas topic.
  - name: REPLICAS
    type: integer
    default: 2
    minimum: 1
    description: Number of registry pods.
  - name: COMPATIBILITY
    default: BACKWARD
    enum: [NONE, BACKWARD, BACKWARD_TRANSITIVE, FORWARD, FORWARD_TRANSITIVE, FULL, FULL_TRANSITIVE]
    trigger: compatibility
    description: The global compatibility level. Subjects may have their own.
  - name: TOPIC
    default: _schemas
    pattern: '^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,199}$'
    immutable: true
    description: The topic that holds the schemas.
  - name: REPLICATION_FACTOR
    type: integer
    required: false
    minimum: 1
    description: Replicas of TOPIC when it is made. Unset, a kplan Kafka's own factor, else 3.
  - name: GROUP_ID
    default: schema-registry
    pattern: '^[a-zA-Z0-9._-]+$'
    immutable: true
    description: The group in which the pods elect a leader. Registries on one Kafka need a TOPIC and a group each.
  - name: SERVER_CONFIG
    type: map
    default: {}
    additionalProperties: { type: [string, integer, number, boolean], pattern: '^[^\r\n]*$' }
    description: More settings, under the server's own names. The package's own win. Not for passwords.

  # Kafka
  - name: KAFKA_SOURCE
    default: kplan
    enum: [kplan, bootstrap, strimzi]
    immutable: true
    description: What runs the Kafka that stores the schemas.
  - name: KAFKA_INSTANCE
    required: false
    immutable: true
    description: For kplan, a kafka Instance in this namespace. Unset, the registry installs its own.
  - name: KAFKA_PARAMETERS
    type: map
    default: {}
    description: For kplan, the parameters of the registry's own Kafka.
  - name: KAFKA_BOOTSTRAP
    required: false
    pattern: '^[^\s,/]+:[0-9]+(,[^\s,/]+:[0-9]+)*$'
    description: For bootstrap, the brokers as host:port, with commas between.
  - name: KAFKA_TLS
    type: boolean
    default: false
    description: For bootstrap, connect with TLS. KAFKA_CA_SECRET and KAFKA_CLIENT_SECRET imply it.
  - name: KAFKA_CA_SECRET
    required: false
    description: Secret whose ca.crt signs the brokers' certificates. Unset, the source's own CA, or the image's.
  - name: KAFKA_CLIENT_SECRET
    required: false
    description: For kplan and bootstrap, a Secret with tls.crt and tls.key (PKCS#8) for mutual TLS.
  - name: KAFKA_USER
    required: false
    description: For kplan and bootstrap, the SASL user. A kplan Kafka's USERS_SECRET has its password.
  - name: KAFKA_PASSWORD_SECRET
    required: false
    description: For bootstrap, a Secret whose key "password" belongs to KAFKA_USER.
  - name: KAFKA_SASL_MECHANISM
    default: SCRAM-SHA-512
    enum: [SCRAM-SHA-512, SCRAM-SHA-256, PLAIN]
    description: For bootstrap, how KAFKA_USER logs in.
  - name: STRIMZI_CLUSTER
    required: false
    immutable: true
    description: For strimzi, the name of a Kafka in this namespace.
  - name: STRIMZI_LISTENER
    default: tls
    description: For strimzi, the listener's name. Address, TLS and authentication follow from it.
  - name: STRIMZI_USER
    required: false
    description: For strimzi, an existing KafkaUser. Unset, one is made if the listener needs it.
  - name: STRIMZI_API_VERSION
    default: v1
    enum: [v1, v1beta2]
    description: For strimzi, v1beta2 if the cluster does not serve kafka.strimzi.io/v1.

  # Access
  - name: AUTHENTICATION
    default: none
    enum: [none, basic]
    description: With basic, clients log in as one of USERS.
  - name: USERS
    type: array
    default: [app]
    uniqueItems: true
    items: { type: string, maxLength: 63, pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$' }
    description: Who can log in. Each may read and write everything.
  - name: PASSWORDS
    generate: { when: variables.login, forEach: variables.logins }
    description: The users' passwords. PASSWORDS.NAME is one of them.
  - name: TLS
    description: Serve the API only with TLS.
  - name: NETWORK_POLICY
    type: boolean
    default: false
    description: Admit only this Instance's own pods and NETWORK_POLICY_CLIENTS.
  - name: NETWORK_POLICY_CLIENTS
    type: array
    default: [{ podSelector: {} }]
    minItems: 1
    items: { type: object }
    description: NetworkPolicy peers that may reach the API and the metrics. By default, the namespace.
  - name: METRICS
    description: Serve Prometheus metrics on port 9404, and with Confluent also read-only JMX on port 9999.
  - name: METRICS_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9]+$'
    description: Password of the JMX user "metrics".

  # Size
  - name: RESOURCES
    type: map
    default: { requests: { cpu: 100m, memory: 768Mi }, limits: { memory: 768Mi } }
    description: Requests and limits of a registry pod.
  - name: JOB_RESOURCES
    default: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 384Mi } }
  - name: HEAP_OPTIONS
    default: -XX:MaxRAMPercentage=60
    description: Confluent's heap. By default, 60% of the memory limit.

  # Placement
  - name: ANTI_AFFINITY
    description: Whether the pods keep to different nodes. With required, a roll needs one node to spare.

rules:
  - that: "size(instance.name) <= (params.KAFKA_SOURCE == 'kplan' && params.KAFKA_INSTANCE == null ? 35 : 50)"
    message: The Instance's name may have 35 characters at most with a Kafka of its own, and otherwise 50
  - that: (params.KAFKA_BOOTSTRAP != null) == (params.KAFKA_SOURCE == 'bootstrap')
    message: Set KAFKA_SOURCE=bootstrap and KAFKA_BOOTSTRAP together
  - that: (params.STRIMZI_CLUSTER != null) == (params.KAFKA_SOURCE == 'strimzi')
    message: Set KAFKA_SOURCE=strimzi and STRIMZI_CLUSTER together
  - that: params.KAFKA_SOURCE == 'kplan' || params.KAFKA_INSTANCE == null
    message: KAFKA_INSTANCE needs KAFKA_SOURCE=kplan
  - that: size(params.KAFKA_PARAMETERS) == 0 || (params.KAFKA_SOURCE == 'kplan' && params.KAFKA_INSTANCE == null)
    message: KAFKA_PARAMETERS is only for a Kafka that the registry installs itself
  - that: params.KAFKA_SOURCE == 'bootstrap' || (!params.KAFKA_TLS && params.KAFKA_PASSWORD_SECRET == null)
    message: KAFKA_TLS and KAFKA_PASSWORD_SECRET need KAFKA_SOURCE=bootstrap. The other sources supply both
  - that: params.KAFKA_SOURCE != 'bootstrap' || (params.KAFKA_USER == null) == (params.KAFKA_PASSWORD_SECRET == null)
    message: Set KAFKA_USER and KAFKA_PASSWORD_SECRET together
  - that: params.KAFKA_SOURCE == 'strimzi' || params.STRIMZI_USER == null
    message: STRIMZI_USER needs KAFKA_SOURCE=strimzi
  - that: params.KAFKA_SOURCE != 'strimzi' || (params.KAFKA_USER == null && params.KAFKA_CLIENT_SECRET == null)
    message: With Strimzi, credentials come from a KafkaUser. Use STRIMZI_USER, not KAFKA_USER or KAFKA_CLIENT_SECRET
  - that: >-
      params.SERVER_CONFIG.all(key, key.matches(
      params.SERVER == 'karapace' ? '^[a-z][a-z0-9_]*$' : '^[a-zA-Z][a-zA-Z0-9._-]*$'))
    message: A key of SERVER_CONFIG is not a setting's name. Karapace's are like log_level, Confluent's like schema.cache.size
  - that: variables.login || params.USERS == ['app']
    message: USERS needs AUTHENTICATION=basic. Without it, anybody can use the API
  - that: "!('kplan' in params.USERS)"
    message: USERS cannot hold kplan, because the probes and the Jobs log in with that name
  # Confluent's password file gives these characters a meaning.
  - that: "!variables.login || params.PASSWORDS.all(user, !params.PASSWORDS[user].matches('[^!-~]|[,:]'))"
    message: A password in PASSWORDS must be printable ASCII, with no space, line break, comma or colon
