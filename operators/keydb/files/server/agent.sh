#!/bin/sh
# Runs beside a replicated server, and is all that changes its role. It acts every 2 s, and at once on SIGUSR1.
# There is no `set -e`, because a failed call must not end it.
set -u
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/records.sh"

# write FILE TEXT: readers never see half of it.
write() {
  echo "$2" >"$1.new" && mv "$1.new" "$1"
}

# Logs a text once, and keeps it for the readiness probe.
say() {
  [ "$1" = "$(cat "$AGENT/said" 2>/dev/null)" ] || echo "agent: $1"
  write "$AGENT/said" "$1"
}

# follow HOST PORT
follow() {
  if has "master_host:$1" && has "master_port:$2"; then return; fi
  expect OK admin 127.0.0.1 REPLICAOF "$1" "$2"
  if has role:master; then
    admin 127.0.0.1 CLIENT KILL USER default >/dev/null
    write "$AGENT/refused" unknown
    [ ! -s "$ON_DISK" ] || write "$ON_DISK" "$(cut -d ' ' -f 1,2 "$ON_DISK") replica"
  fi
  [ "$2" = 0 ] || rm -f "$AGENT/promoted"
}

# A client may reconnect to a former primary before the Service has moved, and would then have every write refused.
drop_writers() {
  [ -e "$AGENT/refused" ] || return 0
  refused=$(value errorstat_READONLY)
  [ "$refused" = "$(cat "$AGENT/refused")" ] || admin 127.0.0.1 CLIENT KILL USER default >/dev/null
  write "$AGENT/refused" "$refused"
}

# Only the servers that the record counts can log in as replicas. The acknowledgement of any other would let a primary
# that is cut off take writes, while an election that does not ask that server replaces it.
admit_replicas() {
  [ "$(cat "$AGENT/admitted" 2>/dev/null)" != "$servers" ] || return 0
  replies=$(
    for ordinal in $(seq 0 8); do
      if [ "$ordinal" -lt "$servers" ]; then
        echo "ACL SETUSER replica-$ordinal on #$(digest "$INTERNAL_PASSWORD") +ping +replconf +psync +sync"
      else
        # This also closes the user's connections.
        echo "ACL DELUSER replica-$ordinal"
      fi
    done | admin 127.0.0.1
  )
  [ "$(echo "$replies" | grep -cxE 'OK|0|1')" = 9 ] || fail "agent: the replicas' users were not set: $replies"
  write "$AGENT/admitted" "$servers"
}

# Peers read the record and the data's age from the process title, which is a setting with free text.
publish() {
  admit_replicas
  expect OK admin 127.0.0.1 CONFIG SET min-replicas-to-write "$min_replicas" \
    proc-title-template "{title} $term $primary $process $elected $servers $(age)"
}

# ask HOST: stores the peer's record, and notes its term and until when its data is current.
ask() {
  PATIENCE=2
  # shellcheck disable=SC2046
  set -- "$AGENT/peers/$1" $(admin "$1" CONFIG GET proc-title-template)
  if [ $# = 9 ] && store_record "$4 $5 $6 $7 $8"; then
    [ "$9" = none ] && until=0 || until=$(($(date +%s) - $9))
    echo "$4 $until" >"$1"
  else
    rm -f "$1"
  fi
}

# A primary that has restarted may have lost data. Its replicas would copy that loss, so it first compares itself with them.
may_resume() {
  # A volume that has never kept up with these replicas may hold anything.
  own=0
  [ ! -s "$ON_DISK" ] || own=$(current_until)
  # Unless the volume is as the primary left it, any silent replica may have more.
  grep -qs primary "$ON_DISK" && needed=$min_replicas || needed=$((servers - 1))
  answers=0
  for host in $(hosts "$servers"); do
    [ -s "$AGENT/peers/$host" ] || continue
    read -r peer_term peer_until <"$AGENT/peers/$host" || continue
    [ "$peer_term" -le "$term" ] || return 1
    if [ "$peer_until" -gt $((own + SAME_AGE)) ]; then
      say "${host%%.*} has newer data than this server's volume, so this server stays out. The plan failover replaces it"
      return 1
    fi
    answers=$((answers + 1))
  done
  say "this server was the primary before it restarted. It resumes once $needed replicas have answered"
  # A failover costs less, because then the replicas need no new copy. So the controller gets the time for one.
  [ "$answers" -ge "$needed" ] && [ "$(value uptime_in_seconds)" -ge 10 ]
}

lead() {
  if has role:master; then return; fi
  if has "run_id:$process" || [ -e "$AGENT/promoted" ] || may_resume; then
    write "$AGENT/promoted" "$now"
    expect OK admin 127.0.0.1 REPLICAOF NO ONE
    note_current "$now" primary
    say 'this server is the primary'
  else
    follow 127.0.0.1 0
  fi
}

# note_current TIME ROLE
note_current() {
  write "$IN_MEMORY" "$1 $elected $2"
  # After a full copy, the log on disk has the old data until it has been rewritten.
  if has aof_rewrite_in_progress:0 && has aof_rewrite_scheduled:0 && has aof_last_write_status:ok; then
    write "$ON_DISK" "$1 $elected $2"
  fi
}

obey() {
  look 127.0.0.1 2>/dev/null && has loading:0 || return
  settled=false
  if [ "$primary" = "$POD_NAME" ]; then
    if is_serving; then note_current "$now" primary; fi
    if has role:master && has "min_slaves_good_slaves:$((servers - 1))"; then settled=true; fi
    publish
    lead
  elif [ "$primary" = - ]; then
    follow 127.0.0.1 0
    publish
    say 'there is no primary until a plan has elected one'
  elif ! is_counted; then
    follow 127.0.0.1 0
    publish
    say "this server copies from nobody, because the set has $servers servers without it"
  else
    if follows "$primary"; then
      silence=$(value master_last_io_seconds_ago)
      note_current $((now - silence)) replica
      [ "$silence" -gt 2 ] || settled=true
    fi
    follow "$primary.$PEER_DOMAIN" 6379
    drop_writers
    publish
    say "this server copies from $primary"
  fi
  write "$AGENT/obeyed" "$term"
  $settled
}

mkdir -p "$AGENT/peers" "$RECORDS"
trap 'woken=true' USR1
write "$AGENT/pid" $$
while true; do
  woken=false
  read_record
  # While something is amiss, a peer may know of a newer record long before the ConfigMap arrives.
  if ! (obey); then
    for peer in $(hosts "$servers"); do
      [ "$peer" = "$POD_NAME.$PEER_DOMAIN" ] || ask "$peer" &
    done
  fi
  # A server that has just started should soon find its primary.
  if [ -e "$AGENT/obeyed" ]; then sleep 2; else sleep 0.3; fi &
  $woken || wait
done
