{{! KeyDB counts all of CLIENT as administrative, and keydb.cron and rreplay, which both reach Lua, as ordinary. }}
- name: CLIENT_COMMANDS
  value: >-
    +@all -@admin
    {{#if (eq params.SERVER "keydb")}}
    -rreplay +client|id +client|info +client|getname +client|setname +client|reply +client|tracking +client|caching
    {{/if}}
    {{#unless params.SCRIPTING}}
    -@scripting{{#if (eq params.SERVER "keydb")}} -keydb.cron{{/if}}
    {{/unless}}
    {{#each params.ALLOWED_COMMANDS as |command|}}
    +{{command}}
    {{/each}}
