{{! No server reads these, so a Job's script can change alone, and they can hold what is yet to be tried. }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-jobs"
data:
  <<: {{glob "jobs/*.sh"}}
  common.sh: {{file "server/common.sh"}}
  start.sh: {{file "server/start.sh"}}
  server.conf: |
    {{> settings}}
{{#if params.TLS}}
---
{{> tls-secret name="trial-tls"}}
{{/if}}
