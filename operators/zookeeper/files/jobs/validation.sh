#!/usr/bin/env bash
# Writes a znode through the client Service, and reads it back from every server.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source /etc/kplan/common.sh

mapfile -t ordinals < <(seq 0 $((REPLICAS - 1)))

service_answers() {
  status "$service" Mode >/dev/null || { echo "the Service $INSTANCE-client leads to no server" >&2 && false; }
}

deadline=$((SECONDS + PATIENCE))
until { leader=$(leader_among "${ordinals[@]}") && service_answers; } 2>/tmp/problems; do
  ((SECONDS < deadline)) || fail "$(</tmp/problems)"
  sleep 1
done

found=$(voters "$(host_of "$leader")") || fail "$INSTANCE-$leader is not serving requests"
[[ ${found//$'\n'/ } == "${ordinals[*]}" ]] || fail "the voters are ${found//$'\n'/ }, and should be ${ordinals[*]}"
echo "All $REPLICAS servers vote, and $INSTANCE-$leader leads"

value=$(</proc/sys/kernel/random/uuid)
znode=/kplan-validation-${value:0:8}
addresses=()
for ordinal in "${ordinals[@]}"; do addresses+=("$(host_of "$ordinal"):2181"); done

commands() {
  log_in
  echo "create $znode $value"
  for address in "${addresses[@]}"; do
    printf '%s\n' "connect $address" "$(log_in)" "sync $znode" "get $znode"
  done
  printf '%s\n' "delete $znode" quit
}

answer=$(commands | client "$service") || fail "$answer"$'\n'"the client failed"
reads=$(grep -cx "$value" <<<"$answer") || true
((reads == REPLICAS)) || fail "$answer"$'\n'"only $reads of $REPLICAS servers returned what was written"

IFS=,
echo "Wrote $znode, read it from each server, and deleted it"
echo "Connection URI: ${addresses[*]}"
report "SERVERS=$reads" "URI=${addresses[*]}"
