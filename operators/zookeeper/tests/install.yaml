# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a single server serves under restricted Pod Security
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install: { parameters: { REPLICAS: 1 } }
        assert:
          - { kind: ConfigMap, name: zookeeper-instance-founders, absent: true }
      - trigger: { plan: validation }
