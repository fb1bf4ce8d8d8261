{{! All that the servers read. A change to it restarts them. }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  <<: {{glob "server/*.sh"}}
  server.conf: |
    {{> settings}}
