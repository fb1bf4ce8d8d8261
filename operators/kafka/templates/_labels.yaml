app.kubernetes.io/name: kafka
app.kubernetes.io/instance: "{{instance.name}}"
app.kubernetes.io/component: {{component}}
