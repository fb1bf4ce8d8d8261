# What the alerts read, besides the exporter's own metrics. Each column becomes pg_server_COLUMN.
pg_server:
  master: true
  query: |
    select
      (not pg_is_in_recovery())::int as primary,
      (select count(*) from pg_stat_replication where state = 'streaming' and usename = 'kplan_server') as standbys,
      (select coalesce(extract(epoch from max(replay_lag)), 0)::float from pg_stat_replication) as replay_lag_seconds,
      (select count(*)::float / current_setting('max_connections')::int
        from pg_stat_activity where backend_type = 'client backend') as connections_ratio,
      (select max(age(datfrozenxid)) from pg_database) as transaction_id_age,
      (select coalesce(extract(epoch from now() - min(modification)), 0)::float
        from pg_ls_archive_statusdir() where name like '%.ready') as archive_delay_seconds
  metrics:
    - primary: { usage: GAUGE, description: 1 on the primary and 0 on a standby }
    - standbys: { usage: GAUGE, description: Standbys that stream from this server }
    - replay_lag_seconds: { usage: GAUGE, description: How far the slowest standby's replay is behind }
    - connections_ratio: { usage: GAUGE, description: The part of max_connections that is in use }
    - transaction_id_age:
        { usage: GAUGE, description: The age of the oldest transaction ID that is not frozen }
    - archive_delay_seconds:
        { usage: GAUGE, description: How long the oldest WAL file has waited to be archived }
