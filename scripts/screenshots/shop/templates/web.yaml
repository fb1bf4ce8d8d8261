apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}
spec:
  selector: { app: "{{instance.name}}" }
  ports: [{ port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{instance.name}}
spec:
  selector:
    matchLabels: { app: "{{instance.name}}" }
  template:
    metadata:
      labels: { app: "{{instance.name}}" }
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - { name: web, image: "{{params.IMAGE}}", command: [sleep, "3600"] }
