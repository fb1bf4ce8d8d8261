{{> job job="try-settings" backups=false claim=false data=false resources=false}}
            {{> server-options}}
