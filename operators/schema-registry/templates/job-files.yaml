# No server mounts this, so a change restarts none.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-job-files"
data: {{merge (glob "shared/*") (glob "jobs/*")}}
