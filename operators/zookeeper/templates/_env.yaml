{{! What common.sh needs in every pod. }}
- {name: INSTANCE, value: "{{instance.name}}"}
- {name: DOMAIN, value: "{{instance.namespace}}.svc.{{platform.clusterDomain}}"}
- {name: SERVER_OPTIONS, value: "{{params.HEAP_OPTIONS}} {{params.JVM_OPTIONS}}"}
