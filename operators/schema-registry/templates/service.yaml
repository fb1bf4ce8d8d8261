apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="registry"}}
spec:
  internalTrafficPolicy: Cluster
  selector:
    {{> labels component="registry"}}
  ports:
    - { name: "{{variables.scheme}}", protocol: TCP, port: 8081, targetPort: 8081 }
