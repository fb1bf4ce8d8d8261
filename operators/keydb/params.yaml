# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  # Shape
  - name: MODE
    default: standalone
    enum: [standalone, multimaster]
    immutable: true
    description: One server, or several that all take writes and copy from each other.
  - name: SERVER
    default: keydb
    enum: [keydb, valkey]
    immutable: true
    description: The program in the image. Valkey is maintained, but runs standalone only.
  - name: REPLICAS
    type: integer
    default: 1
    minimum: 1
    maximum: 9
    description: Number of servers. It is 1 for standalone, and at least 2 for multimaster.
  - name: IMAGE
    required: false
    description: Unset, eqalpha/keydb:x86_64_v6.3.4 or valkey/valkey:9.0, according to SERVER.
  - name: IMAGE_PULL_POLICY
    default: IfNotPresent
    enum: [Always, IfNotPresent, Never]
    description: When the images are pulled.
  - name: IMAGE_PULL_SECRETS
    type: array
    default: []
    items: { type: string }
    description: Names of the Secrets that open the images' registries.

  # Data
  - name: APPEND_ONLY
    type: boolean
    default: true
    immutable: true
    description: Log each write to disk. Otherwise a crash loses what came after the last snapshot.
  - name: MAX_MEMORY_PERCENT
    type: integer
    default: 60
    minimum: 1
    maximum: 100
    description: Share of the memory limit that keys may fill. Snapshots and buffers need the rest.
  - name: SERVER_CONFIG
    type: map
    default: {}
    additionalProperties:
      type: [string, integer, number, boolean, array]
      pattern: '^[^\r\n]*$'
      items: { type: string, pattern: '^[^\r\n]*$' }
    description: More settings, such as maxmemory-policy. A list repeats the setting. Not for passwords.
  - name: BACKUP_CLAIM
    required: false
    description: An existing claim for backups. Unset, the first backup makes one.
  - name: BACKUP_DISK_SIZE
    type: quantity
    default: 10Gi
    description: Size of the claim that the first backup makes; later, edit the claim.
  - name: BACKUPS_KEPT
    type: integer
    default: 7
    minimum: 0
    description: How many unnamed backups stay, or 0 for all. Named ones always stay.

  # Security
  - name: PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[^\x00\r\n]+$'
    trigger: rotate-password
    description: The clients' password.
  - name: PASSWORD_GRACE
    type: duration
    default: 2m
    maximum: 50m
    trigger: rotate-password
    description: How long the old password still works once the Secret holds the new one.
  - name: INTERNAL_PASSWORD
    secret: true
    generate: { length: 32 }
    pattern: '^[A-Za-z0-9]+$'
    immutable: true
    description: Password of the user "kplan", which replication, probes and plans use.
  - name: SCRIPTING
    type: boolean
    default: false
    description: Let clients run Lua. On KeyDB this lets them take over the server (CVE-2025-49844).
  - name: ALLOWED_COMMANDS
    type: array
    default: []
    items: { type: string, pattern: '^@?[a-z][a-z._-]*(\|[a-z-]+)?$' }
    description: Administrative commands, subcommands or @categories that clients may run too.
  - name: NETWORK_POLICY
    type: boolean
    default: false
    description: Admit only this Instance's own pods and NETWORK_POLICY_CLIENTS.
  - name: NETWORK_POLICY_CLIENTS
    type: array
    default: [{ podSelector: {} }]
    minItems: 1
    items: { type: object }
    description: NetworkPolicy peers that may reach the server and its metrics. By default, the namespace.
  - name: METRICS
    type: boolean
    default: false
    description: Serve Prometheus metrics on port 9121, from an exporter beside each server.
  - name: METRICS_PASSWORD
    secret: true
    generate: { length: 32 }
    immutable: true
    description: Password of the user "metrics", which the exporter uses. It can read no keys.
  - name: METRICS_IMAGE
    default: oliver006/redis_exporter:v1.67.0
    description: An image with the exporter at /redis_exporter.

  # Size
  - name: DISK_SIZE
    type: quantity
    default: 5Gi
    description: Disk of each server. It can only grow.
  - name: STORAGE_CLASS
    required: false
    immutable: true
    description: Class of the disks. Unset, the cluster's default.
  - name: RESOURCES
    type: map
    default: { requests: { cpu: 100m, memory: 512Mi }, limits: { memory: 512Mi } }
    description: Requests and limits of a server.
  - name: JOB_RESOURCES
    type: map
    default: { requests: { cpu: 10m, memory: 64Mi }, limits: { memory: 512Mi } }
    description: Requests and limits of the plans' Jobs. Checking a backup reads its largest key into memory.
  - name: METRICS_RESOURCES
    type: map
    default: { requests: { cpu: 10m, memory: 32Mi }, limits: { memory: 128Mi } }
    description: Requests and limits of the exporter.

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
    default: 999
    minimum: 1
    description: User and group of all pods. Not used where the platform assigns them, as OpenShift does.

rules:
  - that: size(instance.name) <= 45
    message: The Instance's name may have 45 characters at most, because the pods' names and labels contain it
  - that: params.MODE == 'standalone' || params.SERVER == 'keydb'
    message: Valkey has no multimaster mode. Use SERVER=keydb, or MODE=standalone
  - that: params.MODE == 'multimaster' || params.REPLICAS == 1
    message: A standalone Instance has one server. More need an Instance with MODE=multimaster
  - that: params.MODE == 'standalone' || params.REPLICAS >= 2
    message: MODE=multimaster needs REPLICAS of 2 or more
  - that: params.SERVER_CONFIG.all(key, key.matches('^[a-z][a-z0-9_-]*$'))
    message: A key of SERVER_CONFIG may hold only lower-case letters, digits, "_" and "-"
  - that: >-
      params.SERVER_CONFIG.all(key, !key.matches(
      '^(port|bind|unixsocket|daemonize|include|dir|dbfilename|append(only|filename|dirname)|user|aclfile|requirepass|(master|primary)(auth|user)|replicaof|slaveof|active-replica|multi-master|cluster-enabled|rename-command|enable-motd)$'))
    message: >-
      SERVER_CONFIG cannot set addresses, files, users, command names or replication, which the package owns.
      For appendonly, use APPEND_ONLY
  - that: previous == null || quantity(params.DISK_SIZE) >= quantity(previous.DISK_SIZE)
    message: Disks cannot shrink
