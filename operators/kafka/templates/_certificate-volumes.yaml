{{#if tls}}
- name: tls
  secret: {secretName: "{{params.TLS_SECRET}}"}
{{/if}}
{{#if (and (eq component "broker") (eq params.AUTHENTICATION "tls"))}}
- name: client-ca
  secret:
    secretName: {{default params.CLIENT_CA_SECRET params.TLS_SECRET}}
    items: [{key: ca.crt, path: ca.crt}]
{{/if}}
