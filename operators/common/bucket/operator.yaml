# yaml-language-server: $schema=../../../schemas/library.json
# The plans that make, list, verify and restore backups. ../README.md says what the importer supplies.
imports: [../s3]

variables:
  ownStore: "params.S3_BUCKET == null ? 'claim' : 'bucket'"
  # FROM names an archive in the bucket if it has a slash, and otherwise an Instance on the claim.
  backupStore: "has(args.FROM) ? (args.FROM.contains('/') ? 'bucket' : 'claim') : variables.ownStore"
  backupClaim: "params.BACKUP_CLAIM == null ? instance.name + '-backups' : params.BACKUP_CLAIM"
  # The importer overrides this if its backup's Job must run beside a pod.
  backupPod: "''"
  # All that decides whether a backup reaches the bucket.
  bucket: >-
    ([params.S3_ENDPOINT, params.S3_BUCKET, params.S3_PREFIX, params.S3_REGION, params.S3_SECRET, params.S3_CLIENT_IMAGE]
    .filter(part, part != null) + params.S3_OPTIONS.map(key, key + '=' + string(params.S3_OPTIONS[key]))).join(' ')
  # Then deploy makes a backup, which proves that the bucket works long before a schedule would.
  bucketIsNew: params.S3_BUCKET != null && (!has(state.bucket) || state.bucket != variables.bucket)

schedules:
  - { plan: backup, cron: '{{#if params.S3_BUCKET}}{{params.BACKUP_CRON}}{{/if}}' }
  - { plan: verify-backup, cron: '{{#if params.S3_BUCKET}}{{params.VERIFY_BACKUP_CRON}}{{/if}}' }

x-name: &name { name: NAME, required: false, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$' }
x-from: &from
  name: FROM
  required: false
  pattern: '^[a-z0-9][a-z0-9-]*(/[a-z0-9][a-z0-9.-]*){0,2}$'
  description: An archive that list-backups shows. In the bucket it is NAMESPACE/INSTANCE[/ID], and on the claim an Instance's name.
x-find-store: &find-store { name: find-store, tasks: [backup-claim, store-exists] }
x-verify: &verify { name: verify, kind: Apply, spec: { resources: [jobs/verify-backup.yaml] }, timeout: 2h }

tasks:
  - name: backup-claim
    kind: Get
    spec:
      apiVersion: v1
      kind: PersistentVolumeClaim
      name: '{{variables.backupClaim}}'
      outputs: { exists: object != null }
  - name: store-exists
    kind: Assert
    spec:
      that: "variables.backupStore == 'claim' ? outputs['backup-claim'].exists : params.S3_BUCKET != null"
      message: >-
        {{#if (eq variables.backupStore "bucket")}}FROM names an archive in a bucket. Set S3_BUCKET and S3_SECRET
        {{~else if params.BACKUP_CLAIM}}There is no claim {{params.BACKUP_CLAIM}}, which BACKUP_CLAIM names
        {{~else if params.S3_BUCKET}}There is no backup claim. For the bucket, give FROM as NAMESPACE/INSTANCE
        {{~else}}There is no claim {{variables.backupClaim}}: no backup has been made{{/if}}

plans:
  backup:
    description: Saves all data to the bucket, or without one to the backup claim, while the servers go on serving.
    message: Saved the backup {{outputs.backup.NAME}} ({{outputs.backup.SUMMARY}})
    parameters: [{ <<: *name, description: 'Unset, "auto-" and the time.' }]
    phases:
      - name: source
        description: Otherwise the Job would wait for that pod, and the plan that mends it would wait for the Job.
        when: variables.backupPod != ''
        steps:
          - name: pod
            kind: Get
            spec:
              { apiVersion: v1, kind: Pod, name: '{{variables.backupPod}}', outputs: { up: ready(object) } }
          - name: pod-serves
            kind: Assert
            spec:
              { that: outputs.pod.up, message: 'A backup needs {{variables.backupPod}}, which is not ready' }
      - name: save
        steps:
          - name: make-claim
            when: params.S3_BUCKET == null && params.BACKUP_CLAIM == null
            kind: Apply
            spec:
              resources: [backup-claim.yaml]
              preserve: [spec.resources.requests.storage, spec.storageClassName]
          - *find-store
          - { name: backup, kind: Apply, spec: { resources: [jobs/backup.yaml] }, timeout: 2h }
          - name: note
            when: params.S3_BUCKET != null
            kind: Remember
            spec: { bucket: '{{variables.bucket}}', archive: '{{outputs.backup.ARCHIVE}}' }

  list-backups:
    description: Lists the backups, those of other Instances too.
    message: 'Backups found: {{outputs.list.BACKUPS}}'
    parameters: [*from]
    steps: [*find-store, { name: list, kind: Apply, spec: { resources: [jobs/list-backups.yaml] } }]

  verify-backup:
    description: Fetches the latest backup, and loads it in a private server.
    message: Loaded the backup {{outputs.verify.NAME}} ({{outputs.verify.SUMMARY}})
    check: true
    steps: [*find-store, *verify]

  restore:
    description: Checks a backup, and then stops all servers and replaces their data with it.
    message: Restored the backup {{outputs.verify.NAME}} ({{outputs.verify.SUMMARY}})
    parameters: [{ <<: *name, description: 'The backup to restore. Unset, the latest of FROM.' }, *from]
    steps:
      - name: named
        kind: Assert
        spec:
          that: has(args.NAME) || has(args.FROM)
          message: Say what to restore with NAME, FROM or both. The plan list-backups shows what there is
      - *find-store
      - *verify
      - name: replace
        plan: replace-data
        args: { FROM: '{{outputs.verify.ARCHIVE}}', NAME: '{{outputs.verify.NAME}}' }
