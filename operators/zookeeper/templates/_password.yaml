- name: SUPER_PASSWORD
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-super", key: password}
