#!/bin/bash
# gate.sh before: may this server stop?   gate.sh after: has it caught up?
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"
moment=$1

if is_controller; then
  admin metadata-quorum describe --replication
  problem=$(awk -v "node=$(node_id)" -v "moment=$moment" -f "$scripts/quorum.awk" "$work/out")
  [[ -z $problem ]] || not_yet "$problem"
fi

if [[ $COMPONENT == broker ]]; then
  read_partitions
  if [[ $moment == before ]]; then question=needed.awk; else question=behind.awk; fi
  problem=$(over_partitions "$question" -v "broker=$(node_id)")
  [[ -z $problem ]] || not_yet "$problem"
fi
