#!/bin/bash
set -euo pipefail
# shellcheck source=../shared/kafka.sh source-path=SCRIPTDIR
. "${0%/*}/kafka.sh"
# shellcheck source=../shared/api.sh source-path=SCRIPTDIR
. "${0%/*}/api.sh"
umask 077
export SCHEMA_REGISTRY_OPTS=

tls_settings() {
  printf '%s\n' "$(<"$tls/tls.key")" "$(<"$tls/tls.crt")" >/tmp/server.pem
  echo "ssl.keystore.type=PEM"
  echo "ssl.keystore.location=/tmp/server.pem"
  echo "ssl.truststore.type=PEM"
  echo "ssl.truststore.location=$tls/ca.crt"
  # Followers and the kubelet ask for a pod's address, which is in no certificate.
  echo "sni.host.check.enabled=false"
}

login_settings() {
  local user password
  while IFS=: read -r user password; do
    [[ -z $user ]] || echo "$user=${password//\\/\\\\},user"
  done <<<"$LOGINS" >/tmp/logins.properties
  local module=org.eclipse.jetty.security.jaas.spi.PropertyFileLoginModule
  echo "SchemaRegistry { $module required file=\"/tmp/logins.properties\"; };" >/tmp/jaas.config
  SCHEMA_REGISTRY_OPTS+=' -Djava.security.auth.login.config=/tmp/jaas.config'
  echo "authentication.method=BASIC"
  echo "authentication.realm=SchemaRegistry"
  echo "authentication.roles=user"
  echo "authentication.skip.paths=/v1/metadata/version"
}

{
  printf '%s\n' "${SETTINGS//\\/\\\\}"
  # For Java, this address stands for those of IPv6 too.
  echo "listeners=$REGISTRY_SCHEME://0.0.0.0:8081"
  # Followers put this name into the URL at which they forward writes to the leader.
  echo "host.name=$(bracketed "$POD_IP")"
  echo "inter.instance.protocol=$REGISTRY_SCHEME"
  echo "schema.registry.group.id=$GROUP_ID"
  echo "kafkastore.group.id=$GROUP_ID-$POD_NAME"
  echo "kafkastore.topic=$TOPIC"
  echo "kafkastore.topic.replication.factor=$REPLICATION_FACTOR"
  java_client_properties kafkastore.
  [[ $REGISTRY_SCHEME != https ]] || tls_settings
  [[ -z ${LOGINS:-} ]] || login_settings
} >/tmp/schema-registry.properties

if [[ $METRICS == true ]]; then
  echo "metrics $METRICS_PASSWORD" >/tmp/jmx.password
  echo "metrics readonly" >/tmp/jmx.access
  jmx=-Dcom.sun.management.jmxremote
  export SCHEMA_REGISTRY_JMX_OPTS="$jmx.port=9999 $jmx.rmi.port=9999 $jmx.ssl=false $jmx.authenticate=true \
    $jmx.password.file=/tmp/jmx.password $jmx.access.file=/tmp/jmx.access -Djava.rmi.server.hostname=$POD_IP"
  agents=(/usr/share/java/cp-base-*/jmx_prometheus_javaagent-*.jar)
  [[ -e ${agents[0]} ]] || fail "METRICS needs ${agents[0]}, which Confluent's images have and this IMAGE lacks"
  SCHEMA_REGISTRY_OPTS+=" -javaagent:${agents[0]}=9404:/etc/kplan/exporter.yaml"
fi

export LOG_DIR=/tmp SCHEMA_REGISTRY_LOG4J_OPTS=-Dlog4j2.configurationFile=/etc/kplan/log4j2.properties
exec schema-registry-start /tmp/schema-registry.properties
