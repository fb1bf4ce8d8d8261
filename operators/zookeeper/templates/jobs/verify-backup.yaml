{{> jobs/script script="verify-backup" data=false tls=false store=variables.backupStore}}
            - {name: FROM, value: "{{default args.FROM ""}}"}
            - {name: NAME, value: "{{default args.NAME ""}}"}
