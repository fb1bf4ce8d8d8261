port 6379
dir /data/db
appendonly {{ternary params.APPEND_ONLY "yes" "no"}}
repl-diskless-sync-delay 0
{{#if (eq params.SERVER "keydb")}}
enable-motd no
{{/if}}
{{#each params.SERVER_CONFIG as |value key|}}
{{#if (startsWith (json value) "[")}}
{{#each value as |line|}}
{{key}} {{line}}
{{/each}}
{{else if (contains (list "true" "false") (json value))}}
{{key}} {{ternary value "yes" "no"}}
{{else}}
{{key}} {{default value '""'}}
{{/if}}
{{/each}}
