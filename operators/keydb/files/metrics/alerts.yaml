# Prometheus alert rules. The package fills in the name of the job, which is NAMESPACE/INSTANCE.
groups:
  - name: keydb
    rules:
      - alert: KeydbNoPrimary
        expr: absent(redis_instance_info{job="JOB", role!="slave"})
        for: 2m
        labels: { severity: critical, job: JOB }
        annotations:
          summary: No server of JOB takes writes, or none is scraped. `kplan plan history` says why no failover has helped.
      - alert: KeydbServerDown
        expr: redis_up{job="JOB"} == 0 or up{job="JOB"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB does not answer.
      - alert: KeydbLinkDown
        expr: redis_master_link_up{job="JOB"} == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB does not receive writes from {{ $labels.master_host }}.
      - alert: KeydbMemoryFull
        # A cache that evicts keys is meant to be full.
        expr: >-
          redis_memory_used_bytes{job="JOB"} / (redis_memory_max_bytes{job="JOB"} > 0) > 0.9
          unless increase(redis_evicted_keys_total{job="JOB"}[1h]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB uses more than 90% of maxmemory. At 100% it refuses writes, unless it may evict keys.
      - alert: KeydbNotSaving
        expr: redis_aof_last_write_status{job="JOB"} == 0 or redis_rdb_last_bgsave_status{job="JOB"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The server {{ $labels.pod }} of JOB cannot write to its disk, and so refuses writes.
      - alert: KeydbRejectsConnections
        expr: increase(redis_rejected_connections_total{job="JOB"}[5m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB has reached maxclients.
