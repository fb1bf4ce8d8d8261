apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}
spec:
  selector:
    kplan.dev/instance: {{instance.name}}
    kplan.dev/role: leader
  ports:
    - {name: http, protocol: TCP, port: 80, targetPort: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}-pods
spec:
  clusterIP: None
  selector:
    kplan.dev/instance: {{instance.name}}
