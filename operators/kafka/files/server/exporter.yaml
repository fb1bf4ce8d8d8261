# What Prometheus's JMX exporter reads and how it names it. It reads only these beans, since Kafka has thousands.
lowercaseOutputName: true
includeObjectNames:
  - kafka.controller:type=KafkaController,*
  - kafka.server:type=ReplicaManager,*
  - kafka.server:type=ReplicaFetcherManager,name=MaxLag,*
  - kafka.server:type=BrokerTopicMetrics,*
  - kafka.network:type=RequestMetrics,name=TotalTimeMs,request=Produce
  - kafka.network:type=RequestMetrics,name=TotalTimeMs,request=FetchConsumer
  - kafka.log:type=Log,name=Size,*
rules:
  - pattern: 'kafka.log<type=Log, name=Size, topic=(.+), partition=(\d+)><>Value'
    name: kafka_log_size_bytes
    type: GAUGE
    labels: { topic: $1, partition: $2 }
  - pattern: 'kafka.server<type=BrokerTopicMetrics, name=(\w+)PerSec, topic=(.+)><>Count'
    name: kafka_server_brokertopicmetrics_$1_total
    type: COUNTER
    labels: { topic: $2 }
  - pattern: 'kafka.server<type=ReplicaManager, name=(\w+)PerSec><>Count'
    name: kafka_server_replicamanager_$1_total
    type: COUNTER
  - pattern: 'kafka.network<type=RequestMetrics, name=TotalTimeMs, request=(\w+)><>(50|99)thPercentile'
    name: kafka_network_request_seconds
    type: GAUGE
    valueFactor: 0.001
    labels: { request: $1, percentile: $2 }
  - pattern: 'kafka.(\w+)<type=(\w+), name=(\w+)(, clientId=Replica)?><>Value'
    name: kafka_$1_$2_$3
    type: GAUGE
