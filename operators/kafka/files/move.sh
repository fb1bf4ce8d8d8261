#!/bin/bash
# move.sh GOAL BROKERS [BYTES_PER_SECOND]: takes one step towards the goal, from what Kafka says now, and exits with 0
# once it is reached. The exit code of `kafka-reassign-partitions.sh --verify` is 0 all along, so it is never relied on.
#   check      changes nothing: can every partition fit on the first BROKERS brokers?
#   drain      nothing is left on any other broker
#   sweep      the same, after those have stopped
#   rebalance  replicas and leaders are spread evenly
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"
goal=$1 brokers=$2 rate=${3:-0}

# Prints "topic partition replicas" for the partitions that meet an awk condition.
those() {
  echo "$1 { print topic, partition, replicas }" >"$work/those.awk"
  awk -v "brokers=$brokers" -f "$scripts/columns.awk" -f "$work/those.awk" "$work/partitions" >"$work/those"
  [[ -s $work/those ]]
}

their_topics() {
  awk '!seen[$1]++ && shown++ < 10 { printf "%s%s", (shown > 1 ? ", " : ""), $1 } END { if (shown > 10) printf ", ..." }' "$work/those"
}

reassign() {
  awk 'BEGIN { printf "{\"version\":1,\"partitions\":[" }
    { printf "%s{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[%s]}", (NR > 1 ? "," : ""), $1, $2, $3 }
    END { print "]}" }' "$1" >"$work/moves.json"
  admin reassign-partitions --reassignment-json-file "$work/moves.json" "${@:2}"
}

read_partitions
if those 'size(replicas) > brokers'; then
  refuse "Cannot go down to $brokers brokers: the replication factor of $(their_topics) is higher." \
    "Lower it, or set BROKERS back."
fi
[[ $goal != check ]] || exit 0

if those 'leader == "none" && reaches(brokers)'; then
  [[ $goal == sweep ]] || not_yet "cannot move $(their_topics) while a partition has no leader"
  refuse "A removed broker has the only current copy of part of $(their_topics). Its disk is kept:" \
    "set BROKERS back to start it again, and then lower it once more."
fi

if [[ $goal == rebalance ]]; then even=1; else even=0; fi
over_partitions place.awk -v "brokers=$brokers" -v "even=$even" >"$work/moves"
if [[ -s $work/moves ]]; then
  throttle=()
  ((rate == 0)) || throttle=(--throttle "$rate")
  reassign "$work/moves" --execute --additional "${throttle[@]}"
  not_yet "began to move $(wc -l <"$work/moves") partitions"
fi
if those moving; then
  not_yet "$(wc -l <"$work/those") partitions are still moving"
fi

# With no move under way, --verify lifts the throttle: also one that an interrupted run has left behind.
if those throttled; then
  reassign "$work/those" --verify
  not_yet "lifting the throttle"
fi

if [[ $goal == rebalance ]] && those 'index(replicas ",", leader ",") != 1'; then
  admin leader-election --election-type preferred --all-topic-partitions
  not_yet "handing $(wc -l <"$work/those") partitions to their preferred leaders"
fi
