# yaml-language-server: $schema=../../../schemas/test.json
apiVersion: kplan.dev/v1
tests:
  - name: labels and annotations reach the pods of Jobs
    steps:
      - render:
          plan: backup
          parameters:
            {
              S3_BUCKET: backups,
              S3_SECRET: s3,
              POD_LABELS: { team: shop },
              POD_ANNOTATIONS: { mesh/inject: 'false' },
            }
        assert:
          - kind: Job
            that: >-
              object.spec.template.metadata.labels.team == 'shop' &&
              object.spec.template.metadata.annotations['mesh/inject'] == 'false'
      - render: { parameters: { POD_LABELS: { app.kubernetes.io/component: server } } }
        expect: { error: POD_LABELS cannot set }

  - name: new keys for the bucket restart no server
    steps:
      - render: { parameters: { S3_BUCKET: backups, S3_SECRET: keys } }
        assert:
          - kind: StatefulSet
            that: objects.all(set, set.spec.template.metadata.annotations['kplan.dev/hash-ignore'].contains('Secret/keys'))

  - name: half a bucket is refused
    steps:
      - render: { parameters: { S3_BUCKET: backups } }
        expect: { error: S3_BUCKET needs S3_SECRET }
      - render: { parameters: { S3_SECRET: s3 } }
        expect: { error: need S3_BUCKET }

  - name: a time with no zone is refused
    steps:
      - render:
          {
            plan: restore,
            parameters: { S3_BUCKET: backups, S3_SECRET: s3 },
            args: { TIME: '2026-05-04 13:30:00' },
          }
        expect: { error: TIME }

  - name: names that would clash or be cut off are refused
    steps:
      - render: { parameters: { USERS: { app: {}, postgres: {} } } }
        expect: { error: reserved }
      - render: { parameters: { USERS: { app: {}, a_b: {}, a-b: {} } } }
        expect: { error: the same name }
      - render: { parameters: { DATABASES: { éééééééééééééééééééééééééééééééé: {} } } }
        expect: { error: 63 bytes }
      - render: { parameters: { USERS: { shop: {} } } }
        expect: { error: must be one of USERS }
