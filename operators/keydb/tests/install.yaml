# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: Valkey serves, takes a new password and restores a backup under restricted Pod Security
    namespaceLabels: { pod-security.kubernetes.io/enforce: restricted }
    steps:
      - install: { parameters: { SERVER: valkey } }
      - update: { regenerate: [PASSWORD] }
        expect: { plans: [rotate-password] }
      - trigger: { plan: backup, args: { NAME: first } }
      - trigger: { plan: restore, args: { NAME: first } }
