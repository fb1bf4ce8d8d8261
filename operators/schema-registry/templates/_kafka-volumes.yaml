{{! The Secrets are mounted as they are, so kplan rolls the pods when one of them changes. }}
- name: tmp
  emptyDir: {}
- name: kafka-access
  projected:
    sources:
      # Keeps the list from being empty when Kafka wants no credentials.
      - downwardAPI:
          items: [{ path: namespace, fieldRef: { fieldPath: metadata.namespace } }]
      {{#if (eq params.KAFKA_SOURCE "kplan")}}
      {{#if outputs.kafka.TLS_SECRET}}
      {{> secret-file secret=(default params.KAFKA_CA_SECRET outputs.kafka.TLS_SECRET) key="ca.crt" path="ca.crt"}}
      {{/if}}
      {{#if outputs.kafka.USERS_SECRET}}
      {{> secret-file secret=outputs.kafka.USERS_SECRET key=params.KAFKA_USER path="password"}}
      {{/if}}
      {{else if (eq params.KAFKA_SOURCE "strimzi")}}
      {{#if outputs.strimzi.listener.TLS}}
      {{! The ca.crt in the user's own Secret signs clients, not brokers. }}
      {{> secret-file secret=variables.strimziCa key="ca.crt" path="ca.crt"}}
      {{/if}}
      {{#if (eq outputs.strimzi.listener.AUTHENTICATION "tls")}}
      {{> secret-file secret=outputs.strimzi.user.SECRET key="user.crt" path="tls.crt"}}
      {{> secret-file secret=outputs.strimzi.user.SECRET key="user.key" path="tls.key"}}
      {{else if (eq outputs.strimzi.listener.AUTHENTICATION "scram-sha-512")}}
      {{> secret-file secret=outputs.strimzi.user.SECRET key="password" path="password"}}
      {{/if}}
      {{else}}
      {{> secret-file secret=params.KAFKA_CA_SECRET key="ca.crt" path="ca.crt"}}
      {{> secret-file secret=params.KAFKA_PASSWORD_SECRET key="password" path="password"}}
      {{/if}}
      {{> secret-file secret=params.KAFKA_CLIENT_SECRET key="tls.crt" path="tls.crt"}}
      {{> secret-file secret=params.KAFKA_CLIENT_SECRET key="tls.key" path="tls.key"}}
