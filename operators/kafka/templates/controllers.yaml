{{> servers component="controller" replicas=params.CONTROLLERS disk=params.CONTROLLER_DISK_SIZE resources=params.CONTROLLER_RESOURCES tls=params.INTERNAL_TLS}}
