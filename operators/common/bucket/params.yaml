# yaml-language-server: $schema=../../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  - name: BACKUP_CRON
    default: 0 2 * * *
    description: When a backup is saved to S3_BUCKET, in UTC. Empty, never.
  - name: VERIFY_BACKUP_CRON
    default: 0 4 * * 0
    description: When the latest backup in S3_BUCKET is loaded beside the service, in UTC. Empty, never.
  - name: BACKUPS_KEPT
    type: integer
    default: 7
    minimum: 0
    description: How many unnamed backups stay, or 0 for all. Named ones always stay.
  - name: BACKUP_CLAIM
    required: false
    description: An existing claim for backups, which they use without S3_BUCKET. Unset, the first backup makes one.
  - name: BACKUP_DISK_SIZE
    type: quantity
    default: 10Gi
    description: Size of the claim that the first backup makes; later, edit the claim.
