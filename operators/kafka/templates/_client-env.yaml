- name: AUTHENTICATION
  value: {{params.AUTHENTICATION}}
- name: CLIENT_PROTOCOL
  value: {{> client-protocol}}
