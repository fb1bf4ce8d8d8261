{{#if params.SEPARATE_CONTROLLERS}}
{{> servers server=variables.servers.controller replicas=params.CONTROLLERS disk=params.CONTROLLER_DISK_SIZE resources=params.CONTROLLER_RESOURCES}}
{{/if}}
