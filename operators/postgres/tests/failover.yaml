# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: a commit outlives its primary
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install: { parameters: { DISK_SIZE: 256Mi, RESOURCES: { requests: { cpu: 100m } } } }
      - exec: { role: primary, command: [psql, -c, 'CREATE TABLE kept AS SELECT 42 AS n'] }
      - kill: { role: primary }
      - exec: { role: primary, command: [psql, -qAt, -c, 'UPDATE kept SET n = n + 0 RETURNING n'] }
        within: 3m
        assert: ['stdout.trim() == "42"']
      - trigger: { plan: validation }
