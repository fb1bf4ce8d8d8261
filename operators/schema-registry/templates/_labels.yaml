app.kubernetes.io/name: schema-registry
app.kubernetes.io/instance: "{{instance.name}}"
app.kubernetes.io/component: {{component}}
