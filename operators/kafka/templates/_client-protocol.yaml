{{#if params.USERS_SECRET}}SASL_{{/if}}{{ternary params.TLS_SECRET "SSL" "PLAINTEXT"}}
