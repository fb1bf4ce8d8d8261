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
{{#each (ternary params.SEPARATE_CONTROLLERS (list "broker" "controller") (list "broker")) as |component|}}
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
    {{#if (eq component "broker")}}
    - {name: client, protocol: TCP, port: 9092, targetPort: 9092}
    - {name: internal, protocol: TCP, port: 9091, targetPort: 9091}
    {{/if}}
    - {name: controller, protocol: TCP, port: 9090, targetPort: 9090}
    {{#if params.METRICS}}
    - {name: jmx, protocol: TCP, port: 9999, targetPort: 9999}
    {{/if}}
{{/each}}
