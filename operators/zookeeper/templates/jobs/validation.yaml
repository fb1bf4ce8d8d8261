{{> jobs/script script="validation" data=false tls=(ternary variables.stage "tls" false) store=""}}
            {{> password}}
            - {name: REPLICAS, value: "{{params.REPLICAS}}"}
            - {name: TLS_STAGE, value: "{{variables.stage}}"}
            - {name: PATIENCE, value: "{{ceil (seconds args.PATIENCE)}}"}
