apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}
spec:
  clusterIP: None
  selector:
    kplan.dev/instance: {{instance.name}}
  ports:
    - {name: http, protocol: TCP, port: 8080, targetPort: 8080}
