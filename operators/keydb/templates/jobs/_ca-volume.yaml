- name: tls
  secret:
    secretName: "{{instance.name}}-client"
    items: [{ key: ca.crt, path: ca.crt }]
