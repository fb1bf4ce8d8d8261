tickTime=2000
initLimit=30
syncLimit=5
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
