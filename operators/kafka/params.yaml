# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

x-settings: &settings
  type: [string, integer, number, boolean]
  pattern: '^[^\r\n]*$'

x-grants: &grants
  type: object
  # A star stands only at the end.
  propertyNames: { pattern: '^([!-)+-~]+[*]?|[*])$' }

parameters:
  # Shape
  - name: BROKERS
    type: integer
    default: 3
    minimum: 1
    maximum: 500
    description: Number of brokers. Lowering it first moves the partitions off those that leave.
  - name: CONTROLLERS
    type: integer
    default: 3
    enum: [1, 3, 5]
    immutable: true
    description: Number of voters in the KRaft quorum.
  - name: SEPARATE_CONTROLLERS
    type: boolean
    default: false
    immutable: true
    description: Run the controllers in pods of their own. Otherwise the first brokers are controllers too.
  - name: IMAGE
    default: apache/kafka:4.3.2
    description: An image with Kafka 4 in /opt/kafka, bash, and awk, grep and sed.

  # Data
  - name: REPLICATION_FACTOR
    type: integer
    default: 3
    minimum: 1
    description: Replicas of Kafka's own topics, and of new topics that do not say.
  - name: MIN_INSYNC_REPLICAS
    type: integer
    required: false
    minimum: 1
    description: Replicas that must have a write made with acks=all. Unset, 2 from three replicas up, else 1.
  - name: TOPICS
    type: array
    default: []
    trigger: topics
    items:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: { type: string, pattern: '^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,248}$' }
        partitions: { type: integer, minimum: 1 }
        replicationFactor: { type: integer, minimum: 1 }
        config:
          type: object
          propertyNames: { pattern: '^[a-z][a-z0-9.]*$' }
          additionalProperties: *settings
    description: Topics to create and keep in shape, each with a name and optionally partitions, replicationFactor and config.
  - name: SERVER_CONFIG
    type: map
    default: {}
    additionalProperties: *settings
    description: More entries for server.properties, on brokers and controllers. Not for passwords.
  - name: LOG_LEVEL
    default: INFO
    enum: [ERROR, WARN, INFO, DEBUG]
    description: What the servers log.
  - name: MOVE_BYTES_PER_SECOND
    type: quantity
    required: false
    minimum: 1Ki
    trigger: throttle
    description: Limit on each broker's traffic for moving partitions, such as 50Mi. Unset, there is none.

  # Security
  - name: TLS
    description: Clients connect with TLS, and so do the servers of an Instance that is installed with it.
  - name: CA
    generate: { when: variables.generatesTls, ca: {} }
  - name: SERVER_CERTIFICATE
    generate:
      when: variables.generatesTls
      certificate:
        issuer: CA
        names:
          - '{{join variables.tlsNames " "}}'
          # The servers advertise names without the cluster's domain.
          - '{{#each variables.tlsPodServices}}*.{{this}}.{{instance.namespace}}.svc {{/each}}'
          - '{{join variables.externalHosts " "}}'
  - name: TLS_SECRET
    required: false
    description: Your own Secret with tls.crt, tls.key (PKCS#8) and ca.crt. When set, clients connect with TLS.
  - name: AUTHENTICATION
    default: none
    enum: [none, scram-sha-512, tls]
    description: How clients prove who they are.
  - name: USERS_SECRET
    required: false
    description: For scram-sha-512, a Secret with a key for each user, whose value is the password.
  - name: ACLS
    type: map
    required: false
    trigger: users
    propertyNames: { pattern: '^[!-~]([ -~]*[!-~])?$' }
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        topics:
          <<: *grants
          propertyNames: { pattern: '^([a-zA-Z0-9._-]+[*]?|[*])$' }
          additionalProperties:
            type: array
            items:
              { enum: [All, Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs] }
            minItems: 1
        groups:
          <<: *grants
          additionalProperties:
            type: array
            items: { enum: [All, Read, Delete, Describe, DescribeConfigs, AlterConfigs] }
            minItems: 1
        transactionalIds:
          <<: *grants
          additionalProperties: { type: array, items: { enum: [All, Write, Describe] }, minItems: 1 }
        cluster:
          type: array
          items: { enum: [All, Create, Alter, Describe, DescribeConfigs, AlterConfigs, IdempotentWrite] }
          minItems: 1
    description: For each user, what it may do with topics, groups, transactionalIds and the cluster. Unset, every user may do anything.
  - name: CLIENT_CA_SECRET
    required: false
    description: For tls, a Secret whose ca.crt signs the clients' certificates. Unset, TLS_SECRET.
  - name: INTERNAL_TLS
    type: boolean
    required: false
    immutable: true
    description: Also encrypt what brokers and controllers send each other. Unset, as TLS was at the install.
  - name: INTERNAL_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9]+$'
    immutable: true
    description: With this the brokers, controllers and plans log in to the internal listeners.
  - name: CLUSTER_ID
    secret: true
    generate: { format: uuid-base64url }
    pattern: '^[A-Za-z0-9_][A-Za-z0-9_-]{21}$'
    immutable: true
    description: The ID with which the disks are formatted.
  - name: NETWORK_POLICY
    type: boolean
    default: false
    description: Admit only this cluster's own pods to the internal ports, and only NETWORK_POLICY_CLIENTS to the others.
  - name: NETWORK_POLICY_CLIENTS
    type: array
    default: [{ podSelector: {} }]
    minItems: 1
    items: { type: object }
    description: NetworkPolicy peers that may reach the client and metrics ports. By default, the namespace.

  # Clients outside Kubernetes
  - name: EXTERNAL_HOST
    required: false
    pattern: '^([a-z0-9]|[{]id[}])([a-z0-9.-]|[{]id[}])*$'
    description: Adds a listener under this DNS name or IPv4 address. {id} stands for a broker's number, or for "bootstrap".
  - name: EXTERNAL_NODE_PORT
    type: integer
    required: false
    minimum: 1
    maximum: 65000
    description: The node port at which those clients start. Broker N has this plus 1 plus N. Unset, each gets a load balancer.
  - name: EXTERNAL_ANNOTATIONS
    type: map
    default: {}
    additionalProperties: { type: string }
    description: Annotations of the external Services. {id} is replaced in their values too.

  # Monitoring
  - name: METRICS
    description: Serve Prometheus metrics on port 9404 of each server, and read-only JMX on port 9999.
  - name: METRICS_IMAGE
    default: quay.io/strimzi/kafka:1.2.0-kafka-4.3.1
    description: An image with sh, cat and /opt/prometheus-jmx-exporter/jmx_prometheus_javaagent*.jar. Only that file is used.
  - name: METRICS_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9]+$'
    description: Password of the JMX user "metrics".

  # Size
  - name: DISK_SIZE
    type: quantity
    default: 10Gi
    description: Disk of each broker. It can only grow.
  - name: CONTROLLER_DISK_SIZE
    type: quantity
    default: 5Gi
    description: Disk of each separate controller. It can only grow.
  - name: STORAGE_CLASS
    required: false
    immutable: true
    description: Class of the disks. Unset, the cluster's default.
  - name: RESOURCES
    type: map
    default: { requests: { cpu: 250m, memory: 2Gi }, limits: { memory: 2Gi } }
    description: Requests and limits of a broker. Leave 256Mi beside the server for the tools that plans run there.
  - name: CONTROLLER_RESOURCES
    type: map
    default: { requests: { cpu: 100m, memory: 1536Mi }, limits: { memory: 1536Mi } }
    description: Requests and limits of a separate controller.
  - name: JOB_RESOURCES
    default: { requests: { cpu: 50m, memory: 256Mi }, limits: { memory: 512Mi } }
  - name: HEAP_OPTIONS
    default: -XX:MaxRAMPercentage=50
    description: The servers' heap. By default, half of the memory limit.
  - name: JVM_OPTIONS
    required: false
    description: More options for the servers' JVM, separated by spaces.
  - name: GC_OPTIONS
    required: false
    description: Replaces Kafka's own choice of collector and compiler options for the servers.

  # Placement
  - name: RACK_LABEL
    required: false
    pattern: '^([a-z0-9.-]+/)?[A-Za-z0-9][A-Za-z0-9._-]*$'
    description: The node label that is a broker's rack, such as topology.kubernetes.io/zone.
  - name: RACK_IMAGE
    default: buildpack-deps:bookworm-curl
    description: An image with bash, awk and curl 7.71 or newer, which reads that label.
  - name: SHUTDOWN_TIME
    type: duration
    default: 2m
    minimum: 1s
    description: How long a server has to hand over its partitions and close its logs before it is killed.

rules:
  - that: size(instance.name) <= 41
    message: The Instance's name may have 41 characters at most, because the pods' names and labels contain it
  - that: params.SEPARATE_CONTROLLERS || params.BROKERS >= params.CONTROLLERS
    message: BROKERS cannot be below CONTROLLERS, because the first brokers are the controllers
  - that: params.REPLICATION_FACTOR <= params.BROKERS
    message: BROKERS cannot be below REPLICATION_FACTOR
  - that: params.MIN_INSYNC_REPLICAS == null || params.MIN_INSYNC_REPLICAS <= params.REPLICATION_FACTOR
    message: MIN_INSYNC_REPLICAS cannot be above REPLICATION_FACTOR
  - that: params.TOPICS.all(topic, !has(topic.replicationFactor) || topic.replicationFactor <= params.BROKERS)
    message: BROKERS cannot be below the replicationFactor of a topic in TOPICS
  - that: params.TOPICS.all(topic, params.TOPICS.exists_one(other, other.name == topic.name))
    message: TOPICS names a topic twice
  - that: variables.tls || !(params.INTERNAL_TLS == true || params.AUTHENTICATION == 'tls')
    message: INTERNAL_TLS and AUTHENTICATION=tls need TLS_SECRET or TLS=true
  - that: params.AUTHENTICATION != 'tls' || params.CLIENT_CA_SECRET != null || params.TLS_SECRET != null
    message: With a generated certificate, AUTHENTICATION=tls needs CLIENT_CA_SECRET
  - that: params.ACLS == null || params.AUTHENTICATION != 'none'
    message: ACLS needs AUTHENTICATION, because Kafka must know who a client is
  - that: params.ACLS == null || params.ACLS.all(user, !(user in ['kplan-internal', 'kplan-check']))
    message: ACLS cannot name kplan-internal or kplan-check, which are reserved
  - that: >-
      previous == null || params.ACLS == null || has(previous.ACLS) || params.AUTHENTICATION != 'tls'
      || previous.AUTHENTICATION != 'scram-sha-512'
    message: Set ACLS before you change AUTHENTICATION to tls, or every certificate would have all rights during the roll
  - that: params.EXTERNAL_HOST == null || (variables.tls && params.AUTHENTICATION != 'none')
    message: EXTERNAL_HOST needs TLS and AUTHENTICATION, or anyone could read and write from outside
  - that: params.EXTERNAL_HOST == null || params.EXTERNAL_NODE_PORT != null || params.EXTERNAL_HOST.contains('{id}')
    message: Each broker has its own load balancer, so EXTERNAL_HOST must contain {id}. Or set EXTERNAL_NODE_PORT
  - that: params.EXTERNAL_HOST != null || params.EXTERNAL_NODE_PORT == null
    message: EXTERNAL_NODE_PORT needs EXTERNAL_HOST
  - that: >-
      previous == null || !has(previous.EXTERNAL_NODE_PORT) || params.EXTERNAL_NODE_PORT == null
      || params.EXTERNAL_NODE_PORT == previous.EXTERNAL_NODE_PORT
      || params.EXTERNAL_NODE_PORT > previous.EXTERNAL_NODE_PORT + previous.BROKERS
      || params.EXTERNAL_NODE_PORT + params.BROKERS < previous.EXTERNAL_NODE_PORT
    message: The new node ports overlap those that the Services hold now. Move EXTERNAL_NODE_PORT by more than BROKERS
  - that: (params.USERS_SECRET != null) == (params.AUTHENTICATION == 'scram-sha-512')
    message: Set USERS_SECRET and AUTHENTICATION=scram-sha-512 together
  - that: params.CLIENT_CA_SECRET == null || params.AUTHENTICATION == 'tls'
    message: CLIENT_CA_SECRET needs AUTHENTICATION=tls
  - that: params.SERVER_CONFIG.all(key, key.matches('^[a-zA-Z][a-zA-Z0-9._-]*$'))
    message: A key of SERVER_CONFIG may hold only letters, digits, ".", "_" and "-"
  - that: >-
      params.SERVER_CONFIG.all(key, !key.matches(
      '^((node|broker)[.]id|process[.]roles|(advertised[.])?listeners|(metadata[.])?log[.]dirs?|listener[.]security[.]protocol[.]map|inter[.]broker[.]listener[.]name|controller[.](listener[.]names|quorum[.](voters|bootstrap[.]servers))|min[.]insync[.]replicas|default[.]replication[.]factor)$'))
    message: >-
      SERVER_CONFIG cannot set node IDs, roles, listeners, the quorum or data folders, which the package owns.
      For min.insync.replicas and default.replication.factor, use MIN_INSYNC_REPLICAS and REPLICATION_FACTOR
  - that: >-
      previous == null || (quantity(params.DISK_SIZE) >= quantity(previous.DISK_SIZE)
      && quantity(params.CONTROLLER_DISK_SIZE) >= quantity(previous.CONTROLLER_DISK_SIZE))
    message: Disks cannot shrink
