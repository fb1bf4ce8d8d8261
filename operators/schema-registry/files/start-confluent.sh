#!/bin/bash
set -euo pipefail
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/kafka.sh"
umask 077

{
  printf '%s\n' "${SETTINGS//\\/\\\\}"
  echo "listeners=http://0.0.0.0:8081"
  # Followers forward writes to the leader under this name.
  echo "host.name=$POD_IP"
  echo "schema.registry.group.id=$GROUP_ID"
  echo "kafkastore.group.id=$GROUP_ID-$POD_NAME"
  echo "kafkastore.topic=$TOPIC"
  echo "kafkastore.topic.replication.factor=$REPLICATION_FACTOR"
  java_client_properties kafkastore.
} >/tmp/schema-registry.properties

if [[ -n ${METRICS_PASSWORD:-} ]]; then
  echo "metrics $METRICS_PASSWORD" >/tmp/jmx.password
  echo "metrics readonly" >/tmp/jmx.access
  jmx=-Dcom.sun.management.jmxremote
  export SCHEMA_REGISTRY_JMX_OPTS="$jmx.port=9999 $jmx.rmi.port=9999 $jmx.ssl=false $jmx.authenticate=true \
    $jmx.password.file=/tmp/jmx.password $jmx.access.file=/tmp/jmx.access -Djava.rmi.server.hostname=$POD_IP"
fi

export LOG_DIR=/tmp SCHEMA_REGISTRY_LOG4J_OPTS=-Dlog4j2.configurationFile=/etc/kplan/log4j2.properties
exec schema-registry-start /tmp/schema-registry.properties
