tickTime=2000
initLimit=30
syncLimit=5
{{! By default, followers give a new leader 0.4 s to open its port, and one that was slower waits out initLimit alone. }}
leaderConnectDelayDuringRetryMs=1000
leader.maxTimeToWaitForEpoch=2000
{{! A pod's address changes, so an election must not back off for a minute before it looks the others up again. }}
fastleader.maxNotificationInterval=3000
autopurge.snapRetainCount=3
autopurge.purgeInterval=1
admin.enableServer=false
standaloneEnabled=false
reconfigEnabled=true
quorumListenOnAllIPs=true
4lw.commands.whitelist=conf,mntr,ruok,srvr
{{#if params.METRICS}}
metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider
metricsProvider.httpPort=7000
{{/if}}
{{#each params.SERVER_CONFIG as |value key|}}
{{key}}={{value}}
{{/each}}
