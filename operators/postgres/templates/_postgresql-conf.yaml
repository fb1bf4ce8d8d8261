{{! Defaults that SERVER_CONFIG can change. WAL is bounded by the size of the disk. }}
max_connections = 100
max_locks_per_transaction = 64
max_prepared_transactions = 0
max_worker_processes = 8
max_wal_senders = 20
max_replication_slots = 20
max_wal_size = {{min 4096 (max 48 (div variables.diskMiB 8))}}MB
min_wal_size = 32MB
wal_keep_size = {{min 1024 (max 32 (div variables.diskMiB 16))}}MB
max_slot_wal_keep_size = {{max 64 (div variables.diskMiB 4)}}MB
wal_receiver_timeout = 10s
wal_retrieve_retry_interval = 500ms
timezone = 'UTC'
log_timezone = 'UTC'
default_text_search_config = 'pg_catalog.english'
{{#each params.SERVER_CONFIG as |value name|}}
{{name}} = '{{replace (replace value variables.backslash (repeat variables.backslash 2)) "'" "''"}}'
{{/each}}
{{! What the package depends on. }}
listen_addresses = '*'
unix_socket_directories = '/var/run/postgresql'
hba_file = '/etc/postgresql/pg_hba.conf'
ident_file = '/dev/null'
allow_alter_system = off
wal_log_hints = on
{{#if params.S3_BUCKET}}
archive_mode = always
archive_command = 'bash /etc/backup/push.sh %p'
archive_timeout = {{ceil (seconds params.ARCHIVE_TIMEOUT)}}s
{{/if}}
ssl = on
ssl_cert_file = '/etc/postgresql/server.crt'
ssl_key_file = '/etc/postgresql/server.key'
ssl_ca_file = '/etc/postgresql/peer-ca.crt'
