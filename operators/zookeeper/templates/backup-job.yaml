{{> job job="backup" backups="write" claim=outputs.backups.claim data="read" resources=params.RESOURCES}}
            {{> server-options}}
            - {name: NAME, value: "{{default args.NAME ""}}"}
            - {name: BACKUPS_KEPT, value: "{{params.BACKUPS_KEPT}}"}
