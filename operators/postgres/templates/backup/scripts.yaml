# The Jobs' scripts. They are apart from the servers', so that a change to them restarts nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-backup"
data: {{merge (glob "backup/*.sh") (dict "s3.sh" (file "s3.sh"))}}
