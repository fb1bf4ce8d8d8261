{{! What files/shared/api.sh needs to know. }}
- { name: REGISTRY_HOST, value: "{{instance.name}}.{{instance.namespace}}.svc" }
- { name: REGISTRY_SCHEME, value: "{{variables.scheme}}" }
{{#if variables.login}}
- name: REGISTRY_TOKEN
  valueFrom: { secretKeyRef: { name: "{{instance.name}}-logins", key: token } }
{{/if}}
