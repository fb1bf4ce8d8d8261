#!/bin/bash
# validation.sh TOPIC BROKERS HAS_AUTHORIZER: writes to a new topic that spans the brokers, reads it all back
# in a group, and deletes it.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"
# shellcheck source-path=SCRIPTDIR source=../server/client.sh
source "$scripts/client.sh"
topic=$1 brokers=$2 has_authorizer=$3
records=$((brokers * 20))
address=${BOOTSTRAP%:*}:9092 listener=client
users=(/etc/kplan/users/*)

{
  transport_settings
  [[ ! -d /etc/kplan/client ]] || key_settings /etc/kplan/client "$work/keystore.pem"
  [[ $AUTHENTICATION != scram-sha-512 ]] || scram_settings "${users[0]##*/}" <"${users[0]}"
} >"$work/client.properties"

# A client that has no certificate, or perhaps no right to the topic, can only log in.
if [[ $has_authorizer == true || ($AUTHENTICATION == tls && ! -d /etc/kplan/client) ]]; then
  log_in "$address" || not_yet "A client cannot log in at $address: $(complaint)"
  address=$BOOTSTRAP listener=internal
  admin_settings >"$work/client.properties"
fi

admin topics --create --if-not-exists --topic "$topic" --partitions "$brokers"
# Left behind, its replication factor could stand in the way of a later shrink.
trap 'try_admin topics --delete --topic "$topic" || echo "Could not delete the topic $topic"' EXIT
trap 'exit 1' TERM

seq "$records" | sed "s/.*/&\t$topic-&/" >"$work/records"
# The tool's own default would hold each record back for a second.
echo linger.ms=0 >>"$work/client.properties"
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
