{{> jobs/script script="try-settings" data=false tls=(ternary params.TLS "trial-tls" false) store=""}}
            - {name: REPLICAS, value: "{{params.REPLICAS}}"}
            - {name: TLS_STAGE, value: "{{variables.wantedStage}}"}
            - {name: ALLOW_PLAINTEXT, value: "{{params.ALLOW_PLAINTEXT}}"}
