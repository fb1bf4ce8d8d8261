# A change here rolls the servers, so nothing here may depend on REPLICAS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-config"
data:
  # start.sh adds the folders and the membership. Of two equal keys, the later counts.
  zoo.cfg: |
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
  logback.xml: {{file "logback.xml"}}
  backup.sh: {{file "backup.sh"}}
  check-backup.sh: {{file "check-backup.sh"}}
  common.sh: {{file "common.sh"}}
  members.sh: {{file "members.sh"}}
  probe.sh: {{file "probe.sh"}}
  restore.sh: {{file "restore.sh"}}
  stage.sh: {{file "stage.sh"}}
  start.sh: {{file "start.sh"}}
  validation.sh: {{file "validation.sh"}}
