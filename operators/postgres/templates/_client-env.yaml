{{! Logs a Job in to the primary as the superuser. Mount client-volume at /etc/ca. }}
- {name: PGHOST, value: "{{instance.name}}-rw.{{variables.domain}}"}
- {name: PGUSER, value: postgres}
- {name: PGSSLMODE, value: verify-full}
- {name: PGSSLROOTCERT, value: /etc/ca/ca.crt}
- name: PGPASSWORD
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-superuser", key: password}
