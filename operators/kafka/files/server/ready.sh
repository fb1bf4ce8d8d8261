#!/bin/bash
# The readiness probe. It starts no JVM.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

# A broker opens its port once it has recovered its logs and the controllers have admitted it.
if [[ $COMPONENT == broker ]]; then port=9092; else port=9090; fi
(: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null || not_yet "port $port is not open"

# A mere broker goes on serving its partitions without the controllers, so clients must still be led to it.
is_controller || exit 0

# While there is a quorum, its leader adds a record to the metadata log at each of these intervals.
interval=$(sed -n 's/^metadata\.max\.idle\.interval\.ms=//p' /tmp/kafka/server.properties | tail -n 1)
((${interval:=500} > 0)) || exit 0
segments=(/var/lib/kafka/data/log/__cluster_metadata-0/*.log)
(($(date +%s) - $(stat -c %Y "${segments[-1]}") < 30 + interval / 1000)) || not_yet "controller $(node_id) is not part of a quorum"
