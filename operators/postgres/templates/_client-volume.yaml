- name: ca
  secret:
    secretName: "{{instance.name}}-superuser"
    items: [{key: ca.crt, path: ca.crt}]
