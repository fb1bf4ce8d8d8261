#!/bin/sh
# What plans and probes ask of a replicated server.
#   replication.sh ready | alive          the probes
#   replication.sh whole COUNT            checks that the first COUNT servers copy from the primary
#   replication.sh copied RECORD          obeys the record, and checks that all the servers in it copy from the primary
#   replication.sh writable               checks that this server is a primary that its replicas have reached
#   replication.sh leads                  checks that this server is a primary that has its replicas, and is not stopping
#   replication.sh announce RECORD        waits until this server obeys the record
#   replication.sh report FIRST_NEW       prints how current this server's data is. Below that ordinal, it must have some
#   replication.sh vote FIRST_NEW BALLOT  stops copying, and then reports
#   replication.sh hand-over POD BALLOT   stops being the primary, once that replica has every write
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/records.sh"

announce() {
  store_record "$1" || fail "this is not a record: $1"
  kill -USR1 "$(cat "$AGENT/pid")"
  for _ in $(seq 300); do
    [ "$(cat "$AGENT/obeyed" 2>/dev/null || echo -1)" -lt "${1%% *}" ] || return 0
    sleep 0.05
  done
  fail "$POD_NAME does not answer, or is loading data"
}

# report FIRST_NEW
report() {
  look 127.0.0.1
  has loading:0 || fail "$POD_NAME is loading data"
  read_record
  read -r _ source role <<END
$(data_note)
END
  age=$(age)
  if [ "$age" = none ]; then
    [ "${POD_NAME##*-}" -ge "$1" ] || fail "$POD_NAME has no data"
    age=$((1 << 31))
  fi
  # An offset does not outlive a restart. Among volumes, the primary's has the most.
  [ "$role" = primary ] && offset=1 || offset=0
  if [ -s "$IN_MEMORY" ] || ! has total_net_repl_input_bytes:0; then offset=$(value master_repl_offset); fi
  # A volume that was kept from an earlier Instance may know a higher term than any record does.
  printf '{"POD":"%s","PROCESS":"%s","TERM":%s,"ELECTED":%s,"AGE":%s,"HISTORY":"%s","OFFSET":%s}\n' "$POD_NAME" \
    "$(value run_id)" $((term > source ? term : source)) "$source" "$age" "$(value master_replid)" "$offset"
}

ready() {
  look 127.0.0.1
  has loading:0 || fail "$POD_NAME is loading data"
  [ -s "$AGENT/obeyed" ] || fail "$POD_NAME is starting"
  read_record
  if [ "$primary" = "$POD_NAME" ]; then
    has role:master || fail "$(cat "$AGENT/said")"
    is_serving || fail "the primary needs $min_replicas replicas to take writes"
  # A server that is not counted has no role, so no Service leads to it.
  elif [ "$process" != start ] && is_counted; then
    # It goes on serving reads during a failover.
    follows "$primary" || { [ -s "$IN_MEMORY" ] && [ "$(age)" -le 30 ]; } || fail "$POD_NAME has no current copy of the primary's data"
  fi
}

# whole COUNT
whole() {
  read_record
  [ "$process" != start ] || return 0
  for host in $(hosts $(($1 < servers ? $1 : servers))); do
    look "$host"
    if [ "${host%%.*}" = "$primary" ]; then
      has role:master || fail "$primary is not the primary yet"
    else
      follows "$primary" || fail "the link from ${host%%.*} to $primary is not up"
    fi
  done
}

writable() {
  look 127.0.0.1
  read_record
  has role:master || fail "$POD_NAME is not the primary yet"
  [ "$min_replicas" = 0 ] || [ "$(value connected_slaves)" -ge "$min_replicas" ] || fail "$POD_NAME waits for its replicas"
}

leads() {
  look 127.0.0.1
  read_record
  [ -z "$(value shutdown_in_milliseconds)" ] || fail "$POD_NAME is stopping"
  is_serving || fail "$POD_NAME takes no writes"
  echo LEADS=true
}

hand_over() {
  began=$(date +%s)
  trap 'admin 127.0.0.1 CLIENT UNPAUSE >/dev/null' EXIT
  expect OK admin 127.0.0.1 CLIENT PAUSE 60000 WRITE
  look 127.0.0.1
  has role:master || fail "$POD_NAME is not the primary"
  history=$(value master_replid)
  written=$(value master_repl_offset)
  until look "$1.$PEER_DOMAIN" && has "master_replid:$history" && [ "$(value master_repl_offset)" -ge "$written" ]; do
    [ $(($(date +%s) - began)) -lt 10 ] || fail "$1 has not received all that $POD_NAME wrote, so that stays the primary"
    sleep 0.05
  done
  announce "$2"
  [ $(($(date +%s) - began)) -lt 59 ] || fail "$POD_NAME may have taken more writes, so it stays the primary"
  printf '%s\n' "TERM=${2%% *}" "PROCESS=$(value run_id)"
}

case $1 in
  ready | whole | writable | leads | report | announce) "$@" ;;
  alive)
    info 127.0.0.1 server >/dev/null
    # A process that has ended has no command line, even before it is reaped.
    grep -qs agent.sh "/proc/$(cat "$AGENT/pid")/cmdline" || fail 'agent.sh has ended'
    ;;
  copied)
    announce "$2"
    whole "${2##* }"
    ;;
  vote)
    announce "$3"
    report "$2"
    ;;
  hand-over) hand_over "$2" "$3" ;;
esac
