{{#each variables.externalIds as |id index|}}
---
apiVersion: v1
kind: Service
metadata:
  name: "{{instance.name}}-external-{{id}}"
  {{#if params.EXTERNAL_ANNOTATIONS}}
  annotations:
    {{#each params.EXTERNAL_ANNOTATIONS as |value key|}}
    {{key}}: {{replace value "{id}" id}}
    {{/each}}
  {{/if}}
spec:
  type: {{ternary params.EXTERNAL_NODE_PORT "NodePort" "LoadBalancer"}}
  # A broker is the only way to its partitions, ready or not.
  publishNotReadyAddresses: {{ne id "bootstrap"}}
  selector:
    {{> labels component="broker"}}
    {{#if (ne id "bootstrap")}}
    statefulset.kubernetes.io/pod-name: "{{instance.name}}-broker-{{id}}"
    {{/if}}
  ports:
    - name: external
      protocol: TCP
      port: 9094
      targetPort: 9094
      {{#if params.EXTERNAL_NODE_PORT}}
      nodePort: {{add params.EXTERNAL_NODE_PORT index}}
      {{/if}}
{{/each}}
