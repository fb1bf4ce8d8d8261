apiVersion: kplan.dev/v1
parameters:
  - { name: MEMORY_MB, type: integer, default: 256 }
