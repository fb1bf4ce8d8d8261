# Prometheus alert rules. The package fills in the name of the job, which is NAMESPACE/INSTANCE.
groups:
  - name: zookeeper
    rules:
      - alert: ZooKeeperNoLeader
        expr: absent(leader_uptime{job="JOB"})
        for: 2m
        labels: { severity: critical, job: JOB }
        annotations:
          summary: JOB has no quorum and serves no client, or its leader is not scraped.
      - alert: ZooKeeperServerDown
        expr: up{job="JOB"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB does not answer.
      - alert: ZooKeeperFollowerMissing
        expr: synced_followers{job="JOB"} < quorum_size{job="JOB"} - 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Only {{ $value }} of the other servers of JOB follow its leader.
      - alert: ZooKeeperRequestsQueued
        expr: outstanding_requests{job="JOB"} > 100
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB gets more requests than it can answer.
      - alert: ZooKeeperDiskSlow
        expr: rate(fsynctime_sum{job="JOB"}[5m]) / rate(fsynctime_count{job="JOB"}[5m]) > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB waits more than 100 ms for each write to its log.
      - alert: ZooKeeperHeapFull
        expr: >-
          min_over_time(jvm_memory_bytes_used{job="JOB",area="heap"}[10m])
          / jvm_memory_bytes_max{job="JOB",area="heap"} > 0.85
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB keeps 85% of its heap in use. All znodes must fit in it.
      - alert: ZooKeeperDataDiffers
        expr: digest_mismatches_count{job="JOB"} > 0
        labels: { severity: critical }
        annotations:
          summary: The data of the server {{ $labels.pod }} of JOB differs from its leader's.
