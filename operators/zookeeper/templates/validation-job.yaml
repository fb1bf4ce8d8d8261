{{> job job="validation" backups=false claim=false data=false resources=params.JOB_RESOURCES}}
            {{> password}}
            - {name: REPLICAS, value: "{{params.REPLICAS}}"}
