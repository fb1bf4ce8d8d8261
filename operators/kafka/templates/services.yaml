apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-bootstrap"
spec:
  selector:
    {{> labels component="broker"}}
  ports:
    - {name: client, port: 9092}
    - {name: internal, port: 9091}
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
    - {name: client, port: 9092}
    - {name: internal, port: 9091}
    {{/if}}
    - {name: controller, port: 9090}
    {{#if params.METRICS}}
    - {name: jmx, port: 9999}
    {{/if}}
{{/each}}
