{{! How the scripts log in to the listeners. A separate controller has none for clients, so it need not restart for them. }}
- {name: INTERNAL_PROTOCOL, value: {{ternary variables.internalTls "SASL_SSL" "SASL_PLAINTEXT"}} }
{{#if (ne component "trial")}}
- name: INTERNAL_PASSWORD
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-internal", key: password}
{{/if}}
{{#if (ne component "controller")}}
- {name: AUTHENTICATION, value: "{{params.AUTHENTICATION}}"}
- {name: CLIENT_PROTOCOL, value: "{{variables.clientProtocol}}"}
{{/if}}
