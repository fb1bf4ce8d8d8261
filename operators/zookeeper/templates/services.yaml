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
    - {name: client, port: 2181}
    - {name: quorum, port: 2888}
    - {name: election, port: 3888}
    {{#if params.METRICS}}
    - {name: metrics, port: 7000}
    {{/if}}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-client"
  labels:
    {{> labels component="client"}}
spec:
  selector:
    {{> labels component="server"}}
  ports:
    - {name: client, port: 2181}
