# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a registry on a Kafka of its own serves under restricted Pod Security
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install:
          parameters:
            KAFKA_PARAMETERS: { BROKERS: 1, CONTROLLERS: 1, REPLICATION_FACTOR: 1 }
      - trigger: { plan: validation }
      - update: { parameters: { COMPATIBILITY: FULL } }
        expect: { plans: [compatibility] }
