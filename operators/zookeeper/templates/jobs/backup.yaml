{{> jobs/script script="backup" data=true tls=false store=variables.ownStore}}
            - {name: NAME, value: "{{args.NAME}}"}
