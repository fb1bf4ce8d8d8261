- { name: NAME, value: "{{instance.name}}" }
- { name: SERVER, value: "{{params.SERVER}}" }
- name: PEER_DOMAIN
  value: "{{instance.name}}-peers.{{instance.namespace}}.svc.{{platform.clusterDomain}}"
- name: POD_NAME
  valueFrom: { fieldRef: { fieldPath: metadata.name } }
