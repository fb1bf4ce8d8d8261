#!/bin/bash
# Exits with 0 on the active controller, and otherwise with 1. Each node keeps the leader's ID on its disk.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

grep -qs "\"leaderId\":$(node_id)[,}]" /var/lib/kafka/data/log/__cluster_metadata-0/quorum-state || exit 1
