{{> jobs/script script="stage" data=true tls=false store=variables.store}}
            - {name: FROM, value: "{{outputs.verify.ARCHIVE}}"}
            - {name: NAME, value: "{{outputs.verify.NAME}}"}
