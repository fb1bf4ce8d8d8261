- { name: NAME, value: "{{instance.name}}" }
- { name: SERVER, value: "{{params.SERVER}}" }
- { name: MODE, value: "{{params.MODE}}" }
- { name: PEER_DOMAIN, value: "{{instance.name}}-peers.{{variables.domain}}" }
- name: POD_NAME
  valueFrom: { fieldRef: { fieldPath: metadata.name } }
{{#if params.TLS}}
- { name: TLS, value: "true" }
{{/if}}
