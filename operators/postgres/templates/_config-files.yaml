{{! A server's files, in the form that "ctl.sh reload" reads. }}
==> postgresql.conf
{{> postgresql-conf}}
==> pg_hba.conf
{{> pg-hba-conf}}
{{#each variables.tlsFiles as |text name|}}
==> {{name}}
{{text}}
{{/each}}
==> end
.
