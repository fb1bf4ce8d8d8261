{{> job job="validation" backups=false claim=false data=false resources=params.JOB_RESOURCES}}
            {{> password}}
            - {name: REPLICAS, value: "{{params.REPLICAS}}"}
            # Long enough for an election. After a roll, DNS may also keep a pod's old address for a while.
            - {name: PATIENCE, value: "{{ternary (eq run.plan "validation") 10 90}}"}
