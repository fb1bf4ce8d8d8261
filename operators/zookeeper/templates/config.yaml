# A change here rolls the servers, so nothing here may depend on REPLICAS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  # start.sh adds the folders and the membership. Of two equal keys, the later counts.
  zoo.cfg: |
    {{> settings}}
  <<: {{glob "server/*"}}
