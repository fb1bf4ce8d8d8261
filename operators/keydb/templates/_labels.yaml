app.kubernetes.io/name: keydb
app.kubernetes.io/instance: "{{instance.name}}"
app.kubernetes.io/component: {{component}}
