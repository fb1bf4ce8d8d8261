#!/bin/bash
# min-in-sync.sh COUNT: sets min.insync.replicas for the cluster. Since Kafka 4.1 the controllers store a value of
# their own at first start, which beats server.properties.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

# Writing it makes Kafka forget the eligible leader replicas, even if the value is the same.
admin configs --entity-type brokers --entity-default --describe
if ! grep -q "^ *min\.insync\.replicas=$1 " "$work/out"; then
  admin configs --entity-type brokers --entity-default --alter --add-config "min.insync.replicas=$1"
fi
