{{> s3-volumes}}
- {name: bucket-scripts, configMap: {name: "{{instance.name}}-bucket"} }
