apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}"
  labels:
    {{> labels component="server"}}
spec:
  internalTrafficPolicy: Cluster
  selector:
    {{> labels component="server"}}
  {{#if (eq params.MODE "multimaster")}}
  # Replication is asynchronous, so a client sees its own writes only on the same server.
  sessionAffinity: ClientIP
  {{/if}}
  ports:
    - { name: client, protocol: TCP, port: 6379, targetPort: 6379 }
    {{#if params.METRICS}}
    - { name: metrics, protocol: TCP, port: 9121, targetPort: 9121 }
    {{/if}}
---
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
