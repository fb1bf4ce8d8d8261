#!/bin/bash
# move.sh GOAL BROKERS [BYTES_PER_SECOND]: takes one step towards the goal, from what Kafka says now, and exits with 0
# once it is reached. The exit code of `kafka-reassign-partitions.sh --verify` is 0 all along, so it is never relied on.
#   check      changes nothing: can every partition fit on the first BROKERS brokers?
#   drain      nothing is left on any other broker
#   sweep      the same, after those have stopped. It takes no rate: Kafka cannot throttle a move off a stopped broker
#   rebalance  replicas and leaders are spread evenly
#   throttle   begins no move and waits for none: those that are under way have the rate
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"
goal=$1 brokers=$2 rate=${3:-0}
# The rate that the moves were last given, which spares writing it again at each look.
given=/tmp/kafka/throttle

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

# Kafka's tool lifts a throttle only when no move is left. Until then, this rate of 1 PiB/s stands for none.
unlimited=1125899906842624

# Asking again for the moves in $work/those changes nothing but their throttle.
give_rate() {
  if ((rate > 0)); then
    reassign "$work/those" --execute --additional --throttle "$rate"
  elif those 'moving && throttled'; then
    reassign "$work/those" --execute --additional --throttle "$unlimited"
  fi
  echo "$rate" >"$given"
}

# With no move under way, --verify lifts the throttle: also one that an interrupted run has left behind.
lift_throttle() {
  rm -f "$given"
  those throttled || return 0
  reassign "$work/those" --verify
  not_yet "lifting the throttle"
}

# Prints ID=RACK for each broker, with commas between them.
racks() {
  awk '$1 == "ID" { for (i = 1; i <= NF; i++) if ($i == "RACK") column = i }
    column && $1 ~ /^[0-9]+$/ { printf "%s%s=%s", (count++ ? "," : ""), $1, $column }
    END { exit !count }' "$work/out"
}

read_partitions
if [[ $goal == throttle ]]; then
  if those moving; then give_rate; else lift_throttle; fi
  exit 0
fi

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
rack_list=
if [[ -s $rack_file ]]; then
  admin cluster list-endpoints --include-fenced-brokers
  rack_list=$(racks) || not_yet "kafka-cluster.sh list-endpoints named no racks"
fi
over_partitions place.awk -v "brokers=$brokers" -v "even=$even" -v "racks=$rack_list" >"$work/moves"
if [[ -s $work/moves ]]; then
  throttle=()
  ((rate == 0)) || throttle=(--throttle "$rate")
  reassign "$work/moves" --execute --additional "${throttle[@]}"
  if ((rate > 0)); then echo "$rate" >"$given"; else rm -f "$given"; fi
  not_yet "began to move $(wc -l <"$work/moves") partitions"
fi
if those moving; then
  count=$(wc -l <"$work/those")
  [[ $goal == sweep || $(cat "$given" 2>/dev/null) == "$rate" ]] || give_rate
  # A move can take hours, and each look starts a JVM beside the broker.
  sleep 3
  not_yet "$count partitions are still moving"
fi
lift_throttle

if [[ $goal == rebalance ]] && those 'index(replicas ",", leader ",") != 1'; then
  admin leader-election --election-type preferred --all-topic-partitions
  not_yet "handing $(wc -l <"$work/those") partitions to their preferred leaders"
fi
