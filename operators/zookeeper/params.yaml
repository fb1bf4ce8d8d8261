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
    description: An image with java, keytool, bash, awk, GNU coreutils, and ZooKeeper's jars in /apache-zookeeper-*-bin/lib.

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
    description: Serve Prometheus metrics on port 7000.

  # Security
  - name: SUPER_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9_.+/=-]+$'
    description: Password of the digest user "super", who passes every ACL. The plans change the membership with it.
  - name: TLS
    description: Clients and servers connect with TLS, and show a certificate. On a running ensemble, a change takes three rolls.
  - name: ALLOW_PLAINTEXT
    type: boolean
    default: false
    description: With TLS, still serve clients that connect without it, while they move over.
  - name: CA
    description: It signs the generated SERVER_CERTIFICATE and CLIENT_CERTIFICATE.
  - name: SERVER_CERTIFICATE
    description: What the servers show to clients.
  - name: CLIENT_CERTIFICATE
    generate: { when: params.TLS, certificate: { issuer: CA, commonName: '{{instance.name}} client' } }
    description: What the plans show, and what clients find in INSTANCE-client-tls. The servers admit any certificate of its CA.
  - name: PEER_CA
    generate: { when: params.TLS, ca: {} }
    description: It signs only PEER_CERTIFICATE, so that no client can pass for a server.
  - name: PEER_CERTIFICATE
    generate:
      when: params.TLS
      certificate: { issuer: PEER_CA, names: ['*.{{instance.name}}-headless.{{variables.domain}}'] }
    description: What the servers show to each other.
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
    description: Requests and limits of a server. Jobs that start a server get its memory limit. Leave 128Mi beside the server for the client that plans run there.
  - name: HEAP_OPTIONS
    default: -XX:MaxRAMPercentage=50
    description: The servers' heap. By default, half of the memory limit.
  - name: JVM_OPTIONS
    required: false
    description: More options for the servers' JVM, separated by spaces.

  # Backups. The libraries have the rest.
  - name: S3_BUCKET
    description: An existing bucket for backups. Unset, they go to a claim.
  - name: BACKUP_DISK_SIZE
    default: 20Gi
    description: Size of the claim that the first backup makes; later, edit the claim. It also needs room for a copy of one server's files.

rules:
  - that: size(instance.name) <= 45
    message: The Instance's name may have 45 characters at most, because the pods' names and labels contain it
  - that: params.SERVER_CONFIG.all(key, key.matches('^[a-zA-Z0-9][a-zA-Z0-9._-]*$'))
    message: A key of SERVER_CONFIG may hold only letters, digits, ".", "_" and "-"
  - that: >-
      params.SERVER_CONFIG.all(key, !key.matches(
      '^(data(Log)?Dir|clientPort(Address)?|dynamicConfigFile|(reconfig|standalone)Enabled|peerType|(server|group|weight)[.].*|4lw[.].*)$'))
    message: SERVER_CONFIG cannot set folders, the client port, the membership or the four-letter words, which the package owns
  - that: >-
      !params.TLS || params.SERVER_CONFIG.all(key, !key.matches(
      '^(sslQuorum|(client[.])?portUnification|serverCnxnFactory|enforce[.]auth[.].*|ssl[.](quorum[.])?((key|trust)Store[.].*|clientAuth))$'))
    message: With TLS, SERVER_CONFIG cannot set the key stores, or which connections need TLS or a login. The package owns those
  - that: previous == null || quantity(params.DISK_SIZE) >= quantity(previous.DISK_SIZE)
    message: DISK_SIZE cannot shrink
