{{#if secret}}
- secret:
    name: {{secret}}
    items: [{ key: "{{key}}", path: "{{path}}" }]
{{/if}}
