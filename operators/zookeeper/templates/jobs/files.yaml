# No server reads this, so a change here restarts nothing, and it can hold settings that are yet to be tried.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  zoo.cfg: |
    {{> settings}}
  <<: {{merge (glob "server/*") (glob "jobs/*")}}
{{#if params.TLS}}
---
{{> tls-files name="trial-tls"}}
{{/if}}
