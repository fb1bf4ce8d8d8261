{{#if params.MONITORING}}
{{#with (replace (file "alerts.yaml") "DISK_BYTES" (string (floor (quantity params.DISK_SIZE)))) as |rules|}}
{{> monitoring rules=(replace rules "BROKERS" (string params.BROKERS))}}
{{/with}}
{{/if}}
