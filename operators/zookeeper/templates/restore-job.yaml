{{> job job="restore" backups=false claim=false data="write" resources=params.JOB_RESOURCES}}
