apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{instance.name}}-db
spec:
  replicas: {{params.REPLICAS}}
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: "{{instance.name}}-db" }
  template:
    metadata:
      labels: { app: "{{instance.name}}-db" }
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - { name: db, image: "busybox:1.35", command: [sleep, "3600"] }
