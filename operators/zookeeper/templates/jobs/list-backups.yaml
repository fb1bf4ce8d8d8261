{{> jobs/script script="list-backups" data=false tls=false store=variables.store}}
            - {name: FROM, value: "{{args.FROM}}"}
