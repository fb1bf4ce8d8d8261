{{! The labels that select the pods of a component. }}
app.kubernetes.io/name: "{{operator.name}}"
app.kubernetes.io/instance: "{{instance.name}}"
app.kubernetes.io/component: "{{component}}"
