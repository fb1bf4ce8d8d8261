{{#if variables.generatesTls}}
{{> tls-secret name="server-tls"}}
---
{{> ca-secret}}
{{/if}}
