apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-peers"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{> labels component="server"}}
  ports:
    - { name: client, protocol: TCP, port: 6379, targetPort: 6379 }
{{#if variables.replicated}}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-ro"
spec:
  selector:
    {{> labels component="server"}}
    kplan.dev/role: replica
  ports:
    - { name: client, protocol: TCP, port: 6379, targetPort: 6379 }
{{/if}}
