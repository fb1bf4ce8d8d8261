{{> servers server=variables.servers.broker replicas=params.BROKERS disk=params.DISK_SIZE resources=params.RESOURCES}}
