#!/bin/bash
# validation.sh TOPIC BROKERS: writes to a new topic that spans the brokers, reads it all back in a group, and deletes it.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"
topic=$1 brokers=$2
records=$((brokers * 20))
address=${BOOTSTRAP%:*}:9092

client_settings() {
  local users=(/etc/kplan/users/*) password
  echo "security.protocol=$CLIENT_PROTOCOL"
  trust_settings
  case $AUTHENTICATION in
    tls) key_settings /etc/kplan/client "$work/keystore.pem" ;;
    scram-sha-512)
      password=$(sed 's/[\\"]/\\&/g' "${users[0]}")
      echo sasl.mechanism=SCRAM-SHA-512
      as_properties <<<"sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=\"${users[0]##*/}\" password=\"$password\";"
      ;;
  esac
}

if [[ $AUTHENTICATION == tls && ! -d /etc/kplan/client ]]; then
  # Only the user has a certificate that the client listener accepts.
  address=$BOOTSTRAP listener=internal
  admin_settings >"$work/client.properties"
else
  listener=client
  client_settings >"$work/client.properties"
fi

admin topics --create --if-not-exists --topic "$topic" --partitions "$brokers"
# Left behind, its replication factor could stand in the way of a later shrink.
trap 'try_admin topics --delete --topic "$topic" || echo "Could not delete the topic $topic"' EXIT
trap 'exit 1' TERM

seq "$records" | sed "s/.*/&\t$topic-&/" >"$work/records"
tool console-producer --bootstrap-server "$address" --producer.config "$work/client.properties" --topic "$topic" \
  --sync --request-required-acks all --property parse.key=true <"$work/records" >"$work/out" 2>"$work/err" ||
  tool_failed console-producer
tool console-consumer --bootstrap-server "$address" --consumer.config "$work/client.properties" --topic "$topic" \
  --group "$topic" --consumer-property enable.auto.commit=false --from-beginning --max-messages "$records" \
  --timeout-ms 120000 >"$work/out" 2>"$work/err" || tool_failed console-consumer

read_back=$(awk -v "prefix=$topic-" 'index($0, prefix) == 1 && !seen[$0]++ { count++ } END { print count + 0 }' "$work/out")
((read_back == records)) || not_yet "Wrote $records records, but read back $read_back. $(tail -n 5 "$work/err")"
echo "Wrote $records records with acks=all and read them back, through the $listener listener"
printf '%s\n' "RECORDS=$records" "LISTENER=$listener" "BOOTSTRAP=${BOOTSTRAP%:*}:9092" "PROTOCOL=$CLIENT_PROTOCOL" \
  >/dev/termination-log
