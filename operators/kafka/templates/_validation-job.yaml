{{> job job="validation" secrets=(dict "users" params.USERS_SECRET "client" certificate)}}
          args:
            - kplan-validation-{{truncate (sha256 run.id) 8}}
            - "{{params.BROKERS}}"
            - "{{ne (default params.SERVER_CONFIG.[authorizer.class.name] "") ""}}"
