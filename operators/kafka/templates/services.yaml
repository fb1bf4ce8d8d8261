apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-bootstrap"
spec:
  internalTrafficPolicy: Cluster
  selector:
    {{> labels component="broker"}}
  ports:
    - {name: client, protocol: TCP, port: 9092, targetPort: 9092}
    - {name: internal, protocol: TCP, port: 9091, targetPort: 9091}
{{#each variables.components as |component|}}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-{{component}}s"
  labels:
    {{> labels component=component}}
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector:
    {{> labels component=component}}
  ports:
    {{#each (get (get variables.servers component) "ports") as |name|}}
    - {name: "{{name}}", protocol: TCP, port: {{get variables.ports name}}, targetPort: {{get variables.ports name}} }
    {{/each}}
{{/each}}
