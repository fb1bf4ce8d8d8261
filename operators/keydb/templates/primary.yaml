{{! The objects that say who takes writes. }}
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
    {{#if variables.replicated}}
    # By name, since a new pod has no role label until kplan gives it one.
    statefulset.kubernetes.io/pod-name: "{{default state.primary "none"}}"
    {{/if}}
  {{#if (eq params.MODE "multimaster")}}
  # Replication is asynchronous, so a client sees its own writes only on the same server.
  sessionAffinity: ClientIP
  {{/if}}
  ports:
    - { name: client, protocol: TCP, port: 6379, targetPort: 6379 }
    {{#if params.METRICS}}
    - { name: metrics, protocol: TCP, port: 9121, targetPort: 9121 }
    {{/if}}
{{#if variables.replicated}}
---
{{> record record=variables.record}}
{{/if}}
