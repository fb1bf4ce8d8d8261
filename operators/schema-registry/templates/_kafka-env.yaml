{{! What files/shared/kafka.sh needs to know, from whichever source. }}
- { name: TOPIC, value: "{{params.TOPIC}}" }
- name: REPLICATION_FACTOR
  value: "{{default params.REPLICATION_FACTOR (default outputs.kafka.REPLICATION_FACTOR 3)}}"
{{#if (eq params.KAFKA_SOURCE "kplan")}}
- { name: KAFKA_BOOTSTRAP, value: "{{outputs.kafka.BOOTSTRAP}}" }
- { name: KAFKA_TLS, value: "{{ne outputs.kafka.TLS_SECRET ""}}" }
- { name: KAFKA_SASL_MECHANISM, value: "{{outputs.kafka.MECHANISM}}" }
- { name: KAFKA_USER, value: "{{params.KAFKA_USER}}" }
{{else if (eq params.KAFKA_SOURCE "strimzi")}}
- { name: KAFKA_BOOTSTRAP, value: "{{outputs.strimzi.listener.BOOTSTRAP}}" }
- { name: KAFKA_TLS, value: "{{outputs.strimzi.listener.TLS}}" }
{{#if (eq outputs.strimzi.listener.AUTHENTICATION "scram-sha-512")}}
- { name: KAFKA_SASL_MECHANISM, value: SCRAM-SHA-512 }
- { name: KAFKA_USER, value: "{{outputs.strimzi.user.NAME}}" }
{{else}}
- { name: KAFKA_SASL_MECHANISM, value: "" }
{{/if}}
{{else}}
- { name: KAFKA_BOOTSTRAP, value: "{{params.KAFKA_BOOTSTRAP}}" }
- { name: KAFKA_TLS, value: "{{or params.KAFKA_TLS params.KAFKA_CA_SECRET params.KAFKA_CLIENT_SECRET}}" }
- { name: KAFKA_SASL_MECHANISM, value: "{{ternary params.KAFKA_USER params.KAFKA_SASL_MECHANISM ""}}" }
- { name: KAFKA_USER, value: "{{params.KAFKA_USER}}" }
{{/if}}
