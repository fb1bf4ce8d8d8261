{{! Disks that were kept from an earlier installation hold its membership, so all of them start. }}
{{ternary (default outputs.disks.count 0) outputs.disks.count params.REPLICAS}}
