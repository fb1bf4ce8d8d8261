- name: INTERNAL_PROTOCOL
  value: {{ternary params.INTERNAL_TLS "SASL_SSL" "SASL_PLAINTEXT"}}
- name: INTERNAL_PASSWORD
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-internal", key: password}
