#!/bin/bash
# Completes server.properties, formats an empty disk, and becomes the server.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

config=/tmp/kafka
data=/var/lib/kafka/data/log
host=${BOOTSTRAP%:*}

external_address() {
  local port=9094
  [[ -z $EXTERNAL_NODE_PORT ]] || port=$((EXTERNAL_NODE_PORT + 1 + $(node_id)))
  echo "${EXTERNAL_HOST//'{id}'/$(node_id)}:$port"
}

identity_settings() {
  local roles=() listeners=() listener bound='' advertised=''
  if [[ $COMPONENT == broker ]]; then
    roles+=(broker) listeners+=(INTERNAL:9091 CLIENT:9092)
  fi
  if is_controller; then
    roles+=(controller) listeners+=(CONTROLLER:9090)
  fi
  for listener in "${listeners[@]}"; do
    bound+=,${listener/:/://:} advertised+=,${listener/:/://$host:}
  done
  if [[ -n ${EXTERNAL_HOST:-} ]]; then
    bound+=,EXTERNAL://:9094 advertised+=,EXTERNAL://$(external_address)
  fi
  [[ ! -s $rack_file ]] || echo "broker.rack=$(<"$rack_file")"
  local IFS=,
  cat <<END
node.id=$(node_id)
process.roles=${roles[*]}
log.dirs=$data
listeners=${bound#,}
advertised.listeners=${advertised#,}
inter.broker.listener.name=INTERNAL
controller.listener.names=CONTROLLER
controller.quorum.voters=$VOTERS
END
}

security_settings() {
  local accounts super_users listener for_clients=${CLIENT_PROTOCOL:-PLAINTEXT}
  accounts="$(internal_login) user_$internal_user=\"$INTERNAL_PASSWORD\";"
  super_users=$(sed -n 's/^super\.users=/;/p' "$scripts/server.properties" | as_properties)
  cat <<END
listener.security.protocol.map=CLIENT:$for_clients,EXTERNAL:$for_clients,INTERNAL:$INTERNAL_PROTOCOL,CONTROLLER:$INTERNAL_PROTOCOL
sasl.enabled.mechanisms=PLAIN
sasl.mechanism.inter.broker.protocol=PLAIN
sasl.mechanism.controller.protocol=PLAIN
listener.name.internal.plain.sasl.jaas.config=$accounts
listener.name.controller.plain.sasl.jaas.config=$accounts
super.users=User:$internal_user$super_users
END
  if [[ -d $(in_use tls) ]]; then
    key_settings "$(in_use tls)" "$config/keystore.pem"
    trust_settings
  fi
  for listener in listener.name.{client,external}; do
    case ${AUTHENTICATION:-none} in
      scram-sha-512)
        echo "$listener.sasl.enabled.mechanisms=SCRAM-SHA-512"
        echo "$listener.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ;;
      tls)
        printf "$listener.ssl.%s\n" client.auth=required truststore.type=PEM "truststore.location=$(in_use client-ca)/ca.crt"
        ;;
    esac
  done
}

# keep_if_tried tls | client-ca DIGEST: anyone can change a Secret under a running server. So the server works from
# a copy on its disk, and renews that only from a Secret that the deploy plan has tried.
keep_if_tried() {
  local copy=$kept/$1 file
  rm -rf "$copy.new"
  if [[ -z $2 ]]; then
    rm -rf "$copy"
    return
  fi
  mkdir -p "$copy.new"
  for file in /etc/kplan/"$1"/{tls.crt,tls.key,ca.crt}; do
    [[ ! -e $file ]] || cat "$file" >"$copy.new/${file##*/}"
  done
  if [[ $(digest_of "$copy.new") == "$2" ]]; then
    sync "$copy.new"/*
    rm -rf "$copy"
    mv "$copy.new" "$copy"
    return
  fi
  rm -rf "$copy.new"
  [[ -d $copy ]] || refuse "The Secret with the certificates has changed since it was tried. Run the deploy plan."
  echo "The Secret with the certificates has changed since it was tried. This server keeps its earlier ones."
}

jmx_options() {
  echo "metrics $METRICS_PASSWORD" >"$config/jmx.password"
  echo 'metrics readonly' >"$config/jmx.access"
  printf -- '-Dcom.sun.management.jmxremote.%s ' port=9999 rmi.port=9999 ssl=false authenticate=true \
    "password.file=$config/jmx.password" "access.file=$config/jmx.access"
  [[ ! -s /tmp/exporter.jar ]] || printf '%s ' "-javaagent:/tmp/exporter.jar=9404:$scripts/exporter.yaml"
  echo "-Djava.rmi.server.hostname=$host"
}

# Another set of controllers would know nothing of this disk's partitions.
voters=${data%/*}/voters
# shellcheck disable=SC2001
voter_ids=$(sed 's/@[^,]*//g' <<<"$VOTERS")
if [[ ! -s $voters ]]; then
  echo "$voter_ids" >"$voters"
elif [[ $(<"$voters") != "$voter_ids" ]]; then
  refuse "This disk belongs to a cluster with the controllers $(<"$voters"), not $voter_ids." \
    "Uninstall, and install with its CONTROLLERS and SEPARATE_CONTROLLERS."
fi

export KAFKA_JMX_OPTS=' '
mkdir -p "$config"
usual_mask=$(umask)
umask 077
keep_if_tried tls "${TRIED_TLS:-}"
keep_if_tried client-ca "${TRIED_CLIENT_CA:-}"
{
  as_properties <"$scripts/server.properties"
  identity_settings
  security_settings
} >"$config/server.properties"
admin_settings >"$config/admin.properties"
if [[ -n ${METRICS_PASSWORD:-} ]]; then
  KAFKA_JMX_OPTS=$(jmx_options)
fi
umask "$usual_mask"

if [[ ! -f $data/meta.properties ]]; then
  tool storage format --config "$config/server.properties" --cluster-id "$CLUSTER_ID"
elif ! grep -qxF "cluster.id=$CLUSTER_ID" "$data/meta.properties"; then
  refuse "This disk belongs to another Kafka cluster. Install with the CLUSTER_ID in $data/meta.properties, or delete the claim."
fi
rm -rf "$work"

export KAFKA_HEAP_OPTS=$HEAP_OPTIONS KAFKA_JVM_PERFORMANCE_OPTS=$GC_OPTIONS LOG_DIR=$config
export KAFKA_LOG4J_OPTS=-Dlog4j2.configurationFile=$scripts/log4j2.properties
# A restarted peer has a new address, which the JVM would not see for half a minute.
export KAFKA_OPTS="-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1 $JVM_OPTIONS"
# Without -loggc, which would write up to a gigabyte to /tmp.
export EXTRA_ARGS='-name kafkaServer'
exec /opt/kafka/bin/kafka-server-start.sh "$config/server.properties"
