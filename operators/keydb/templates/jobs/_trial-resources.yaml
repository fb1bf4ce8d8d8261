{{! The server's memory limit, but a Job's requests: a node that is full of servers must still have room for it. }}
requests: {{default params.JOB_RESOURCES.requests (dict)}}
limits: {{merge (omit (default params.JOB_RESOURCES.limits (dict)) "memory") (pick (default params.RESOURCES.limits (dict)) "memory")}}
