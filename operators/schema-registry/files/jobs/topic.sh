#!/bin/bash
# Makes the schemas topic, or checks the one that is there. It never changes or deletes a topic.
set -euo pipefail
# shellcheck source=../shared/kafka.sh source-path=SCRIPTDIR
. "${0%/*}/kafka.sh"
umask 077

java_client_properties '' >/tmp/client.properties
export LOG_DIR=/tmp KAFKA_HEAP_OPTS=-Xmx128m KAFKA_JVM_PERFORMANCE_OPTS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1'

topics() {
  /opt/kafka/bin/kafka-topics.sh --bootstrap-server "$KAFKA_BOOTSTRAP" --command-config /tmp/client.properties \
    --topic "$TOPIC" "$@" 2>&1
}

# The tool buries its reason under stack traces.
give_up() {
  fail "cannot $1 the topic $TOPIC at $KAFKA_BOOTSTRAP with $(security_protocol):
$(grep -v '^[[:space:]]' <<<"$2" | tail -n 6)"
}

# A changed password starts this run at the very time when Kafka's operator begins to set it.
describe() {
  until reply=$(topics --describe); do
    [[ $MAY_CREATE == false && -n $KAFKA_SASL_MECHANISM && $reply == *'Authentication failed'* ]] || return 1
    ((SECONDS < 300)) || return 1
    echo "Kafka does not accept the password of $KAFKA_USER yet"
    sleep 5
  done
}

if ! describe; then
  [[ $reply == *'does not exist'* ]] || give_up describe "$reply"
  # A registry that starts over gives out the old IDs again, for other schemas.
  [[ $MAY_CREATE == true ]] ||
    fail "the topic $TOPIC is not at $KAFKA_BOOTSTRAP. Check the address; to start with no schemas, create it by hand"
  reply=$(topics --create --partitions 1 --replication-factor "$REPLICATION_FACTOR" --config cleanup.policy=compact) ||
    give_up create "$reply"
  echo "$reply"
  exit 0
fi

summary=$(awk -v topic="$TOPIC" '$2 == topic && /PartitionCount/' <<<"$reply")
[[ $summary =~ PartitionCount:\ ([0-9]+) ]] || give_up describe "$reply"
[[ ${BASH_REMATCH[1]} == 1 ]] ||
  fail "the topic $TOPIC has ${BASH_REMATCH[1]} partitions, but schemas need exactly one: choose another TOPIC"
[[ $summary =~ cleanup\.policy=compact(,[a-z.]+=|$) ]] ||
  fail "Kafka would delete old schemas from the topic $TOPIC: set its cleanup.policy to compact"
echo "$summary"
