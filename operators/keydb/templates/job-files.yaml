# No server reads this, so it can hold settings that are yet to be tried.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  server.conf: |
    {{> settings}}
  {{#each (list "common" "start" "try-settings" "validate" "backup" "restore") as |script|}}
  "{{script}}.sh": {{file (concat script ".sh")}}
  {{/each}}
