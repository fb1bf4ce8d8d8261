# Prometheus alert rules. The package fills in the name of the job, the number of brokers and the size of their disks.
groups:
  - name: kafka
    rules:
      - alert: KafkaNoActiveController
        expr: absent(kafka_controller_kafkacontroller_activecontrollercount{job="JOB"} == 1)
        for: 2m
        labels: { severity: critical, job: JOB }
        annotations:
          summary: The controllers of JOB have no quorum, or none is scraped. No partition can get a new leader.
      - alert: KafkaServerDown
        expr: up{job="JOB"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server {{ $labels.pod }} of JOB does not answer.
      - alert: KafkaBrokerMissing
        expr: max by (job, namespace) (kafka_controller_kafkacontroller_activebrokercount{job="JOB"}) < BROKERS
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: JOB has {{ $value }} of its BROKERS brokers.
      - alert: KafkaPartitionsOffline
        expr: max by (job, namespace) (kafka_controller_kafkacontroller_offlinepartitionscount{job="JOB"}) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions of JOB have no leader, so nobody can read or write them.'
      - alert: KafkaPartitionsRefuseWrites
        expr: sum by (job, namespace) (kafka_server_replicamanager_underminisrpartitioncount{job="JOB"}) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions of JOB have too few replicas in sync for a write with acks=all.'
      - alert: KafkaReplicasBehind
        expr: sum by (job, namespace) (kafka_server_replicamanager_underreplicatedpartitions{job="JOB"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} partitions of JOB have a replica that is not in sync.'
      - alert: KafkaDiskFilling
        expr: sum by (job, namespace, pod) (kafka_log_size_bytes{job="JOB"}) > 0.8 * DISK_BYTES
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The logs of {{ $labels.pod }} of JOB take more than 80% of DISK_SIZE. A broker stops when its disk is full.
