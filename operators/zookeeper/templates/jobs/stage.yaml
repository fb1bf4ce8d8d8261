{{> jobs/script script="stage" data=true tls=false store=variables.backupStore}}
            - {name: FROM, value: "{{args.FROM}}"}
            - {name: NAME, value: "{{args.NAME}}"}
