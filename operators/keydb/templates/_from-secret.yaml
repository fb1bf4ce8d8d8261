{{! A variable from one of the Instance's Secrets. }}
- name: {{name}}
  valueFrom: { secretKeyRef: { name: "{{instance.name}}-{{secret}}", key: "{{key}}" } }
