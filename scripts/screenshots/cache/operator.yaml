# A stand-in for a child package.
apiVersion: kplan.dev/v1
name: cache
operatorVersion: 1.2.0
plans:
  deploy:
    steps:
      - { name: config, kind: Apply, spec: { resources: [config.yaml] } }
      - {
          name: size,
          kind: Assert,
          spec: { that: params.MEMORY_MB >= 64, message: The cache needs at least 64 MB. },
        }
