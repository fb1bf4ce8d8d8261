# A change here rolls the servers, so nothing here may depend on BROKERS, TOPICS or ACLS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  # start.sh adds the node's identity, listeners and security. Of two equal keys, the later counts.
  server.properties: |
    {{> settings}}
  <<: {{glob "server/*"}}
