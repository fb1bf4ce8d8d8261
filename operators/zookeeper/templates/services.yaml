# Gives each server its name. They need those to elect a leader, before any of them is ready.
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-headless"
  labels:
    {{> labels component="server"}}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{> labels component="server"}}
  ports:
    - {name: client, protocol: TCP, port: 2181, targetPort: 2181}
    - {name: quorum, protocol: TCP, port: 2888, targetPort: 2888}
    - {name: election, protocol: TCP, port: 3888, targetPort: 3888}
    {{#if params.METRICS}}
    - {name: metrics, protocol: TCP, port: 7000, targetPort: 7000}
    {{/if}}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-client"
  labels:
    {{> labels component="client"}}
spec:
  internalTrafficPolicy: Cluster
  selector:
    {{> labels component="server"}}
  ports:
    - {name: client, protocol: TCP, port: 2181, targetPort: 2181}
