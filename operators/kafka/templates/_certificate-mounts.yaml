{{#if tls}}
- {name: tls, mountPath: /etc/kplan/tls}
{{/if}}
{{#if (and (eq component "broker") (eq params.AUTHENTICATION "tls"))}}
- {name: client-ca, mountPath: /etc/kplan/client-ca}
{{/if}}
