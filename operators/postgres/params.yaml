# yaml-language-server: $schema=../../schemas/params.json
apiVersion: kplan.dev/v1
parameters:
  # Servers
  - name: REPLICAS
    description: The number of servers, including the primary.
    type: integer
    default: 3
    minimum: 1
    maximum: 9
  - name: IMAGE
    description: The official image, or one that is built on it. Its major version cannot change.
    default: postgres:18
  - name: RUN_AS_USER
    default: 999
  - name: RESOURCES
    description: Each server's requests and limits.
    type: map
    default: { requests: { cpu: 250m, memory: 512Mi } }
  - name: SERVER_CONFIG
    description: 'Settings for postgresql.conf, such as {shared_buffers: 1GB}.'
    type: map
    default: {}
    propertyNames: { pattern: '^[a-z_][a-z0-9_.]*$' }
    properties:
      max_connections: &count { type: string, pattern: '^(0|[1-9][0-9]*)$' }
      max_locks_per_transaction: *count
      max_prepared_transactions: *count
      max_wal_senders: *count
      max_worker_processes: *count
    additionalProperties: { type: string, pattern: '^[^\r\n]*$' }
  - name: HBA_RULES
    description: Lines for pg_hba.conf. They come before the rule that lets any user in with TLS and a password.
    type: array
    default: []
    items: { type: string, pattern: '^host[^\r\n]*[^\r\n\\]$' }

  # Failover
  - name: SYNCHRONOUS_STANDBYS
    description: How many standbys must have a commit before it is acknowledged. Unset, (REPLICAS - 1) / 2, rounded down.
    type: integer
    required: false
    minimum: 0
  - name: FAILOVER
    description: When the primary is replaced by itself. `safe` is only if no commit can be lost.
    default: safe
    enum: [safe, always, never]
  - name: FAILOVER_DELAY
    description: How long the primary must be unready before it is replaced.
    type: duration
    default: 2s
  - name: SWITCH_ON_CORDON
    description: Switch over when the primary's node is cordoned, and make a drain wait for that. It needs the right to read Nodes.
    type: boolean
    default: false

  # Disks
  - name: DISK_SIZE
    description: The least size of each server's disk. Disks never shrink.
    type: quantity
    default: 10Gi
    minimum: 256Mi
  - name: MAX_DISK_SIZE
    description: Disks that fill grow by themselves up to this size. Unset, four times DISK_SIZE.
    type: quantity
    required: false
  - name: STORAGE_CLASS
    description: Unset, the cluster's default.
    required: false
    immutable: true

  # Passwords and certificates
  - name: SUPERUSER_PASSWORD
    description: The password of the user postgres.
    secret: true
    generate: { length: 32 }
    pattern: '^[^\r\n]+$'
  - name: CA
    description: It signs the two certificates.
    generate: { ca: {} }
  - name: SERVER_CERTIFICATE
    description: What the servers show to clients and to each other.
    generate:
      certificate:
        issuer: CA
        usages: [server]
        names:
          - >-
            {{#each (list "rw" "ro") as |service|}}
            {{instance.name}}-{{service}}
            {{instance.name}}-{{service}}.{{instance.namespace}}
            {{instance.name}}-{{service}}.{{instance.namespace}}.svc
            {{instance.name}}-{{service}}.{{variables.domain}}
            {{/each}}
          - '*.{{instance.name}}-pods.{{variables.domain}}'
          - '{{params.EXTRA_HOSTS}}'
  - name: EXTRA_HOSTS
    description: More names and addresses for the servers' certificate, such as a load balancer's.
    type: array
    default: []
    items: { type: string }
  - name: PEER_CERTIFICATE
    description: With this, servers log in to each other.
    generate: { certificate: { issuer: CA, commonName: kplan_server } }

  # Users and databases
  - name: USERS
    type: map
    default: { app: {} }
    trigger: users
    propertyNames: &sql-name { pattern: '^[^\x00-\x1f]+$' }
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        memberOf: { type: array, items: { type: string } }
        connectionLimit: { type: integer, minimum: 0 }
        createDatabases: { type: boolean }
    description: Users by name, each perhaps with memberOf, connectionLimit and createDatabases. A removed user cannot log in, and keeps its data.
  - name: PASSWORDS
    generate: { forEach: params.USERS }
    trigger: users
    description: The users' passwords. PASSWORDS.NAME is one of them.
  - name: DATABASES
    type: map
    default: { app: { owner: app } }
    trigger: users
    propertyNames: *sql-name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        owner: { type: string }
        extensions: { type: array, items: { type: string } }
    description: Databases by name, each perhaps with an owner and extensions. A removed database or extension is not dropped.

  # Backups. The S3 parameters come from the library.
  - name: BACKUP_CRON
    default: 0 2 * * *
    description: When a base backup is made, in UTC. Empty, never.
  - name: VERIFY_BACKUP_CRON
    default: 0 4 * * 0
    description: When the latest backup is restored beside the service and checked, in UTC. Empty, never.
  - name: BACKUPS_KEPT
    type: integer
    default: 7
    minimum: 0
    description: How many base backups stay, or 0 for all. Any moment since the oldest can be restored.
  - name: ARCHIVE_TIMEOUT
    type: duration
    default: 1m
    minimum: 1s
    description: How long a commit may wait until it is sent to the archive. It bounds what the loss of all disks can lose.

  # Monitoring
  - name: METRICS
    description: Serve Prometheus metrics on port 9187 of each server.
  - name: METRICS_IMAGE
    default: quay.io/prometheuscommunity/postgres-exporter:v0.18.1
    description: The exporter's image.
  - name: METRICS_RESOURCES
    type: map
    default: { requests: { cpu: 10m, memory: 32Mi }, limits: { memory: 128Mi } }
    description: Requests and limits of the exporter.

rules:
  - that: variables.acks < params.REPLICAS
    message: SYNCHRONOUS_STANDBYS must be less than REPLICAS, or nothing could be committed
  - that: size(variables.reservedSettings) == 0
    message: 'SERVER_CONFIG cannot set {{join variables.reservedSettings ", "}}: replication, failover or backups depend on it'
  - that: "!has(params.SERVER_CONFIG.synchronous_commit) || params.SERVER_CONFIG.synchronous_commit in ['on', 'remote_apply']"
    message: synchronous_commit must be on or remote_apply. For asynchronous commit, set SYNCHRONOUS_STANDBYS to 0
  - that: params.MAX_DISK_SIZE == null || quantity(params.MAX_DISK_SIZE) >= quantity(params.DISK_SIZE)
    message: MAX_DISK_SIZE cannot be less than DISK_SIZE
  - that: params.USERS.all(user, size(bytes(user)) <= 63) && params.DATABASES.all(database, size(bytes(database)) <= 63)
    message: The name of a user or a database may have 63 bytes at most, because PostgreSQL would cut it off
  - that: params.USERS.all(user, !user.matches('^(postgres|public|none|pg_.*|kplan_.*)$'))
    message: USERS cannot hold postgres, public, none, or a name that begins with pg_ or kplan_. Those are reserved
  - that: params.USERS.all(user, params.USERS.all(other, user == other || user.replace('_', '-') != other.replace('_', '-')))
    message: Two names in USERS differ only in "_" and "-", so their Secrets would have the same name
  - that: params.PASSWORDS.all(user, !params.PASSWORDS[user].matches('^(md5[0-9a-f]{32}$|SCRAM-SHA-256[$])'))
    message: A password in PASSWORDS looks like a hash, and PostgreSQL would take it for one. Give the password itself
  - that: params.DATABASES.all(database, !(database in ['template0', 'template1']))
    message: DATABASES cannot hold template0 or template1
  - that: params.DATABASES.all(database, !has(params.DATABASES[database].owner) || params.DATABASES[database].owner in params.USERS)
    message: The owner of each of DATABASES must be one of USERS. By default, DATABASES has the database app, which the user app owns
