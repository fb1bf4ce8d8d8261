# No server reads this, so it can hold settings that are yet to be tried.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  zoo.cfg: |
    {{> settings}}
  logback.xml: {{file "logback.xml"}}
  {{#each (list "common" "backup" "check-backup" "restore" "stage" "try-settings" "validation") as |script|}}
  "{{script}}.sh": {{file (concat script ".sh")}}
  {{/each}}
