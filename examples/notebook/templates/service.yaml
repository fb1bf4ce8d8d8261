apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}
spec:
  clusterIP: None
  selector:
    kplan.dev/instance: {{instance.name}}
  ports:
    - {name: http, port: 8080}
