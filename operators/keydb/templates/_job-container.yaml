{{> container image=params.IMAGE}}
resources: {{params.JOB_RESOURCES}}
