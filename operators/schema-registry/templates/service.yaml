apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="registry"}}
spec:
  selector:
    {{> labels component="registry"}}
  ports:
    - { name: http, port: 8081 }
