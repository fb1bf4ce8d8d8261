app.kubernetes.io/name: zookeeper
app.kubernetes.io/instance: "{{instance.name}}"
app.kubernetes.io/component: {{component}}
