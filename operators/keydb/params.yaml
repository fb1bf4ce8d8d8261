# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  # Shape
  - name: MODE
    default: standalone
    enum: [standalone, replicated, multimaster]
    immutable: true
    description: One server, a Valkey primary with replicas, or several KeyDB servers that all take writes.
  - name: SERVER
    default: keydb
    enum: [keydb, valkey]
    immutable: true
    description: The program in the image. Valkey is maintained, and KeyDB is not.
  - name: REPLICAS
    type: integer
    default: 1
    minimum: 1
    maximum: 9
    description: Number of servers. It is 1 for standalone, and otherwise at least 2. A safe failover takes 3.
  - name: IMAGE
    description: Unset, eqalpha/keydb:x86_64_v6.3.4 or valkey/valkey:9.0, according to SERVER.
  - name: FAILOVER
    default: safe
    enum: [safe, always, never]
    description: When a primary is replaced by itself. `safe` is only if one of the replicas that answer must be current.
  - name: FAILOVER_DELAY
    type: duration
    default: 2s
    description: How long the primary must be unready before it is replaced.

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
    description: How long the old password still works once the Secret holds the new one. Less than 100s counts as 100s.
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
  - name: TLS
    description: Port 6379 speaks only TLS, also between servers. A change stops all servers once.
  - name: S3_BUCKET
    description: An existing bucket for backups. Unset, they go to a claim.
  - name: METRICS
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
    default: { requests: { cpu: 10m, memory: 64Mi }, limits: { memory: 512Mi } }
    description: Requests and limits of the plans' Jobs. Checking a backup reads its largest key into memory.
  - name: METRICS_RESOURCES
    type: map
    default: { requests: { cpu: 10m, memory: 32Mi }, limits: { memory: 128Mi } }
    description: Requests and limits of the exporter.
  - name: RUN_AS_USER
    default: 999

rules:
  - that: size(instance.name) <= 45
    message: The Instance's name may have 45 characters at most, because the pods' names and labels contain it
  - that: params.MODE != 'multimaster' || params.SERVER == 'keydb'
    message: Valkey has no multimaster mode. Use SERVER=keydb, or MODE=replicated
  - that: params.MODE != 'replicated' || params.SERVER == 'valkey'
    message: MODE=replicated needs SERVER=valkey
  - that: params.MODE != 'standalone' || params.REPLICAS == 1
    message: A standalone Instance has one server. More need an Instance with MODE=replicated or MODE=multimaster
  - that: params.MODE == 'standalone' || params.REPLICAS >= 2
    message: MODE={{params.MODE}} needs REPLICAS of 2 or more
  - that: params.SERVER_CONFIG.all(key, key.matches('^[a-z][a-z0-9_-]*$'))
    message: A key of SERVER_CONFIG may hold only lower-case letters, digits, "_" and "-"
  - that: >-
      params.SERVER_CONFIG.all(key, !key.matches(
      '^(port|bind|unixsocket|daemonize|include|dir|dbfilename|append(only|filename|dirname)|user|aclfile|requirepass|(master|primary)(auth|user)|replicaof|slaveof|active-replica|multi-master|cluster-enabled|rename-command|enable-motd)$'))
    message: >-
      SERVER_CONFIG cannot set addresses, files, users, command names or replication, which the package owns.
      For appendonly, use APPEND_ONLY
  - that: >-
      params.MODE != 'replicated' || params.SERVER_CONFIG.all(key, !key.matches(
      '^(min-(replicas|slaves)-.*|repl-ping-.*|repl-diskless-load|(replica|slave)-(announce-.*|read-only|serve-stale-data)|proc-title-template)$'))
    message: With MODE=replicated, SERVER_CONFIG cannot set min-replicas-*, or how replicas ping, load, serve and announce themselves. Failover depends on those
  - that: "!params.TLS || params.SERVER_CONFIG.all(key, !key.matches('^tls-(port|replication|auth-clients|(cert|key|ca-cert)-file)$'))"
    message: With TLS, SERVER_CONFIG cannot set the TLS port, files, replication or client certificates. For your own certificate, use SERVER_CERTIFICATE
  - that: >-
      previous == null || !has(previous.TLS) || previous.TLS == params.TLS || params.MODE == 'standalone' || params.APPEND_ONLY ||
      !has(params.SERVER_CONFIG.save) || params.SERVER_CONFIG.save != ''
    message: Changing TLS stops all servers, and with APPEND_ONLY=false and an empty "save" they would lose their data. Set "save" first
  - that: previous == null || quantity(params.DISK_SIZE) >= quantity(previous.DISK_SIZE)
    message: Disks cannot shrink
