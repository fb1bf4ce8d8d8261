# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  # Shape
  - name: REPLICAS
    type: integer
    default: 3
    enum: [1, 3, 5, 7, 9]
    description: Servers in the ensemble. All of them vote.
  - name: IMAGE
    default: zookeeper:3.9
    description: An image with java, bash, GNU coreutils, and ZooKeeper's jars in /apache-zookeeper-*-bin/lib.
  - name: IMAGE_PULL_POLICY
    default: IfNotPresent
    enum: [Always, IfNotPresent, Never]
    description: When the image is pulled.
  - name: IMAGE_PULL_SECRETS
    type: array
    default: []
    items: { type: string }
    description: Names of the Secrets that open the image's registry.

  # Settings
  - name: SERVER_CONFIG
    type: map
    default: {}
    additionalProperties:
      type: [string, integer, number, boolean]
      pattern: '^[^\r\n\\]*$'
    description: More entries for zoo.cfg, such as tickTime or maxClientCnxns. Not for passwords.
  - name: LOG_LEVEL
    default: INFO
    enum: [ERROR, WARN, INFO, DEBUG]
    description: What the servers log.
  - name: METRICS
    type: boolean
    default: false
    description: Serve Prometheus metrics on port 7000.

  # Security
  - name: SUPER_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9_.+/=-]+$'
    description: Password of the digest user "super", who passes every ACL. The plans change the membership with it.
  - name: NETWORK_POLICY
    type: boolean
    default: false
    description: Admit only the servers to the quorum ports, and only NETWORK_POLICY_CLIENTS to the others.
  - name: NETWORK_POLICY_CLIENTS
    type: array
    default: [{ podSelector: {} }]
    minItems: 1
    items: { type: object }
    description: NetworkPolicy peers that may reach the client and metrics ports. By default, the namespace.

  # Size
  - name: DISK_SIZE
    type: quantity
    default: 10Gi
    description: Disk of each server. It can only grow.
  - name: STORAGE_CLASS
    required: false
    immutable: true
    description: Class of the disks. Unset, the cluster's default.
  - name: RESOURCES
    type: map
    default: { requests: { cpu: 100m, memory: 1Gi }, limits: { memory: 1Gi } }
    description: Requests and limits of a server, and of a backup. Leave 128Mi beside the server for the client that plans run there.
  - name: JOB_RESOURCES
    type: map
    default: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 256Mi } }
    description: Requests and limits of the other Jobs.
  - name: HEAP_OPTIONS
    default: -XX:MaxRAMPercentage=50
    description: The servers' heap. By default, half of the memory limit.
  - name: JVM_OPTIONS
    required: false
    description: More options for the servers' JVM, separated by spaces.

  # Backups
  - name: BACKUP_CLAIM
    required: false
    description: An existing claim for backups. Unset, the first backup makes one.
  - name: BACKUP_DISK_SIZE
    type: quantity
    default: 20Gi
    description: Size of the claim that the first backup makes; later, edit the claim. It also needs room for a copy of one server's files.
  - name: BACKUPS_KEPT
    type: integer
    default: 7
    minimum: 0
    description: How many unnamed backups stay, or 0 for all. Named ones always stay.

  # Placement
  - name: ANTI_AFFINITY
    default: preferred
    enum: [preferred, required, none]
    description: Whether the servers keep to different nodes.
  - name: NODE_SELECTOR
    type: map
    default: {}
    additionalProperties: { type: string }
    description: Labels that the nodes must have.
  - name: TOLERATIONS
    type: array
    default: []
    items: { type: object }
    description: Tolerations of all pods.
  - name: PRIORITY_CLASS
    required: false
    description: Priority class of the servers.
  - name: POD_ANNOTATIONS
    type: map
    default: {}
    additionalProperties: { type: string }
    description: More annotations for the servers' pods.
  - name: RUN_AS_USER
    type: integer
    default: 1000
    minimum: 1
    description: User and group of all pods. Not used where the platform assigns them, as OpenShift does.

rules:
  - that: size(instance.name) <= 45
    message: The Instance's name may have 45 characters at most, because the pods' names and labels contain it
  - that: params.SERVER_CONFIG.all(key, key.matches('^[a-zA-Z0-9][a-zA-Z0-9._-]*$'))
    message: A key of SERVER_CONFIG may hold only letters, digits, ".", "_" and "-"
  - that: >-
      params.SERVER_CONFIG.all(key, !key.matches(
      '^(data(Log)?Dir|clientPort(Address)?|dynamicConfigFile|(reconfig|standalone)Enabled|peerType|(server|group|weight)[.].*|4lw[.].*)$'))
    message: SERVER_CONFIG cannot set folders, the client port, the membership or the four-letter words, which the package owns
  - that: previous == null || quantity(params.DISK_SIZE) >= quantity(previous.DISK_SIZE)
    message: DISK_SIZE cannot shrink
