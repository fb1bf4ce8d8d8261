#!/bin/bash
# gate.sh before: may this server stop?   gate.sh after: has it caught up, and can a client log in?
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"
# shellcheck source-path=SCRIPTDIR source=client.sh
source "$scripts/client.sh"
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

# A throttle that has outlasted its moves would slow this broker's catching up.
if [[ $COMPONENT == broker && $moment == before && -n $(over_partitions stale-throttle.awk) ]]; then
  bash "$scripts/move.sh" throttle 1
fi

if [[ $COMPONENT == broker && $moment == after ]] && ! log_in_here; then
  problem=$(complaint)
  [[ $AUTHENTICATION != scram-sha-512 ]] || add_check_user
  not_yet "a client cannot log in to broker $(node_id): $problem"
fi
