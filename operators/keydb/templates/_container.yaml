{{! This takes the place of the library's partial, because the default image depends on SERVER. }}
image: {{default params.IMAGE (ternary (eq params.SERVER "valkey") "valkey/valkey:9.0" "eqalpha/keydb:x86_64_v6.3.4")}}
terminationMessagePolicy: FallbackToLogsOnError
{{> container-basics}}
