# Exists only during a rotation, so that a server that restarts meanwhile accepts both passwords.
apiVersion: v1
kind: Secret
metadata:
  name: "{{instance.name}}-rotation"
data:
  new: {{base64 params.PASSWORD}}
  {{#if previous}}
  old: {{base64 previous.PASSWORD}}
  {{/if}}
