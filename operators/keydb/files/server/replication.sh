#!/bin/sh
# What plans and probes ask of a replicated server.
#   replication.sh ready | alive          the probes
#   replication.sh whole                  checks that every replica copies from the primary
#   replication.sh writable               checks that this server takes writes
#   replication.sh leads                  checks that this server is a primary that has its replicas, and is not stopping
#   replication.sh announce RECORD        waits until this server obeys the record
#   replication.sh report                 prints how current this server's data is
#   replication.sh vote BALLOT            stops copying, and then reports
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

report() {
  look 127.0.0.1
  has loading:0 || fail "$POD_NAME is loading data"
  read_record
  # An offset does not outlive a restart. Among volumes, the primary's has the most.
  offset=0
  if grep -qs primary "$ON_DISK"; then offset=1; fi
  [ ! -s "$IN_MEMORY" ] || offset=$(value master_repl_offset)
  printf '%s\n' "TERM=$term" "PROCESS=$(value run_id)" "AGE=$(age)" "HISTORY=$(value master_replid)" "OFFSET=$offset"
}

ready() {
  look 127.0.0.1
  has loading:0 || fail "$POD_NAME is loading data"
  [ -s "$AGENT/obeyed" ] || fail "$POD_NAME is starting"
  read_record
  if [ "$primary" = "$POD_NAME" ]; then
    has role:master || fail "$(cat "$AGENT/said")"
    is_serving || fail "the primary needs $min_replicas replicas to take writes"
  elif [ "$process" != start ]; then
    # It goes on serving reads during a failover.
    follows "$primary" || { [ -s "$IN_MEMORY" ] && [ "$(age)" -le 30 ]; } || fail "$POD_NAME has no current copy of the primary's data"
  fi
}

whole() {
  read_record
  [ "$process" != start ] || return 0
  for host in $(hosts "$servers"); do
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
  ready | whole | writable | leads | report) "$1" ;;
  alive)
    info 127.0.0.1 server >/dev/null
    # A process that has ended has no command line, even before it is reaped.
    grep -qs agent.sh "/proc/$(cat "$AGENT/pid")/cmdline" || fail 'agent.sh has ended'
    ;;
  announce) announce "$2" ;;
  vote)
    announce "$2"
    report
    ;;
  hand-over) hand_over "$2" "$3" ;;
esac
