{{> script-job name="validation" secrets=(dict "users" params.USERS_SECRET "client" args.CLIENT_SECRET)}}
          args:
            - kplan-validation-{{truncate (sha256 run.id) 8}}
            - "{{params.BROKERS}}"
            - "{{or (ne params.ACLS null) (ne (default params.SERVER_CONFIG.[authorizer.class.name] "") "")}}"
