{{> client-commands}}
- { name: APPEND_ONLY, value: "{{params.APPEND_ONLY}}" }
- { name: MAX_MEMORY_PERCENT, value: "{{params.MAX_MEMORY_PERCENT}}" }
- name: MEMORY_LIMIT
  valueFrom: { resourceFieldRef: { resource: limits.memory } }
