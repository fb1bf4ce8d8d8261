# Prometheus alert rules. The package fills in the name of the job, which is NAMESPACE/INSTANCE, and the number of standbys.
groups:
  - name: postgres
    rules:
      - alert: PostgresNoPrimary
        expr: absent(pg_server_primary{job="JOB"} == 1)
        for: 2m
        labels: { severity: critical, job: JOB }
        annotations:
          summary: No server of JOB takes writes, or none is scraped. `kplan plan history` says why no failover has helped.
      - alert: PostgresServerDown
        expr: pg_up{job="JOB"} == 0 or up{job="JOB"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB does not answer.
      - alert: PostgresStandbyMissing
        expr: max by (job, namespace) (pg_server_standbys{job="JOB"}) < STANDBYS
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The primary of JOB has {{ $value }} of its STANDBYS standbys.
      - alert: PostgresReplicationLag
        expr: pg_server_replay_lag_seconds{job="JOB"} > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A standby of JOB is more than a minute behind.
      - alert: PostgresArchiveBehind
        expr: pg_server_archive_delay_seconds{job="JOB"} > 300
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: WAL of {{ $labels.pod }} does not reach the archive of JOB, and fills the disk. The plan check-archive says why.
      - alert: PostgresConnectionsHigh
        expr: pg_server_connections_ratio{job="JOB"} > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB uses more than 90% of max_connections.
      - alert: PostgresWraparoundNear
        expr: pg_server_transaction_id_age{job="JOB"} > 1e9
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: JOB has used half of its transaction IDs. Find what keeps vacuum from freezing rows.
