{{> jobs/script script="list-backups" data=false tls=false store=variables.backupStore}}
            - {name: FROM, value: "{{args.FROM}}"}
