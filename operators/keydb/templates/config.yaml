apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  server.conf: |
    {{> settings}}
  {{#each (list "common" "start" "probe" "peers" "password") as |script|}}
  "{{script}}.sh": {{file (concat script ".sh")}}
  {{/each}}
