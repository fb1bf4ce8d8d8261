{{> servers component="broker" replicas=params.BROKERS disk=params.DISK_SIZE resources=params.RESOURCES tls=params.TLS_SECRET}}
