# A stand-in for an application, with one of everything that the web view shows. Its pods only print and sleep.
apiVersion: kplan.dev/v1
name: webshop
operatorVersion: 2.4.0
appVersion: '8.1'
description: A web server and its database.
roles:
  - statefulSet: '{{instance.name}}-db'
    role: "pod.metadata.name == state.primary ? 'primary' : 'replica'"
schedules:
  - { plan: backup, cron: '0 3 * * *', timeZone: Europe/Paris }
triggers:
  - name: primary-down
    watch: { apiVersion: v1, kind: Pod, name: '{{instance.name}}-db-0' }
    when: object == null || !ready(object)
    for: 10m
    plan: deploy
plans:
  deploy:
    description: Starts the database and the web server.
    message: 'The shop serves at http://{{instance.name}}.{{instance.namespace}}.'
    phases:
      - name: prepare
        steps:
          - { name: config, kind: Apply, spec: { resources: [config.yaml] } }
          - {
              name: elect,
              when: '!has(state.primary)',
              kind: Remember,
              spec: { primary: '{{instance.name}}-db-0' },
            }
      - name: start
        strategy: parallel
        steps:
          - { name: database, kind: Apply, spec: { resources: [database.yaml] } }
          - { name: web, kind: Apply, spec: { resources: [web.yaml] }, timeout: 10m }
          - { name: cache, when: params.CACHE, kind: Operator, spec: { package: ../cache } }
  backup:
    description: Saves the database.
    message: 'Saved {{outputs.dump.SIZE}} as {{args.NAME}}.'
    parameters:
      - { name: NAME, default: nightly, pattern: '^[a-z0-9-]+$', description: The name of the backup. }
    steps:
      - { name: dump, kind: Apply, spec: { resources: [dump.yaml] } }
  release:
    description: Saves the database, migrates it, and switches the traffic once someone approves.
    message: 'The shop runs on schema {{args.SCHEMA}}.'
    parameters:
      - { name: SCHEMA, type: integer, minimum: 1, description: The schema to migrate to. }
      - {
          name: REHEARSE,
          default: success,
          enum: [success, failure, slow],
          description: How the migration ends.,
        }
    phases:
      - name: prepare
        strategy: parallel
        steps:
          - { name: save, plan: backup, args: { NAME: 'before-{{args.SCHEMA}}' } }
          - name: drain
            kind: Sleep
            spec: { duration: 2s }
            undo: [{ name: reopen, kind: Remember, spec: { drained: null } }]
      - name: upgrade
        steps:
          - { name: migrate, kind: Apply, spec: { resources: [migrate.yaml] } }
          - name: sign-off
            kind: Approve
            spec: { message: 'Send all traffic to schema {{args.SCHEMA}}?' }
          - { name: switch, kind: Apply, spec: { resources: [web.yaml] } }
    finally:
      - { name: unlock, kind: Remember, spec: { lock: null } }
