apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-ro"
  labels:
    {{> labels component="server"}}
spec:
  selector:
    {{> labels component="server"}}
    {{#if (gt params.REPLICAS 1)}}
    kplan.dev/role: standby
    {{/if}}
  ports:
    - {name: postgres, protocol: TCP, port: 5432, targetPort: 5432}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-pods"
  labels:
    {{> labels component="server"}}
spec:
  clusterIP: None
  # A primary is not ready until its standbys have found it.
  publishNotReadyAddresses: true
  selector:
    {{> labels component="server"}}
  ports:
    - {name: postgres, protocol: TCP, port: 5432, targetPort: 5432}
