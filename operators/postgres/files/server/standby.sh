# shellcheck shell=bash disable=SC2034,SC2154
# What the supervisor does while the record names another primary, or none.

SLOT=kplan_${POD##*-}
# The primary and the timeline from which this server may take WAL, or nothing.
upstream=''
# How often in a row the server has stopped, or has failed to stream from a primary that answers.
failures=0
last_streamed=0
last_replayed=''

follow() {
  # A former primary stays down until its WAL has been compared with the new primary's.
  if ! is_running && has_data && [[ -e $PGDATA/standby.signal ]] && every 2 start; then start_standby; fi
  if [[ $primary == - ]]; then
    say 'waiting for a primary to be elected'
    if every 5 peers; then learn_from_peers; fi
  elif [[ -z $upstream ]]; then
    attach
  elif [[ ! -e $RUNTIME/caught-up ]] || every 3 check; then
    check_streaming
  fi
  # A standby serves reads through a failover, but not for ever.
  if [[ -e $RUNTIME/caught-up ]] && ((SECONDS - last_streamed > 60)); then rm "$RUNTIME/caught-up"; fi
}

# Prints the segments, and then the histories, of the timelines that this position has not reached.
unreached_files() {
  local file name
  for file in "$PGDATA"/pg_wal/???????????????????????? "$PGDATA"/pg_wal/*.history; do
    name=${file##*/}
    [[ ! ${name:0:8} > ${1%-*} ]] || echo "$file"
  done
}

start_standby() {
  local own
  if ! own=$(position); then
    ((++failures))
    return 1
  fi
  unreached_files "$own" | xargs -r rm -f || return
  if [[ ! -e $PGDATA/standby.signal ]]; then
    # The slots of a former primary would hold WAL for ever.
    rm -rf "$PGDATA"/pg_replslot/*
    touch "$PGDATA/standby.signal" && sync "$PGDATA" || return
  fi
  start_server standby
}

upstream_key() {
  echo "$CONFIG/upstream-${upstream#* }.key"
}

# Stops taking WAL. A receiver that starts before the new settings are read finds no key, so it cannot log in.
detach() {
  local pid
  [[ -n $upstream ]] || return 0
  rm -f "$(upstream_key)"
  upstream=''
  write_role
  for pid in $(processes walreceiver); do
    kill "$pid" 2> /dev/null
    timeout 2 tail --pid "$pid" -s 0.02 -f /dev/null || kill -KILL "$pid"
  done
}

# Begins to stream, but only once this server's WAL is known to be a part of the primary's. A server with other WAL
# would report its own position, and so confirm commits that it does not have.
attach() {
  local system current end oldest own fork error
  read -r system current end oldest < <(sql_on "$primary" "
    SELECT system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), pg_current_wal_flush_lsn(),
      (SELECT min(substr(name, 9)) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}\$')
    FROM pg_control_system() WHERE NOT pg_is_in_recovery()" 2> "$RUNTIME/error")
  if [[ -z $current ]] || ((16#$current != timeline)); then
    read -r error < "$RUNTIME/error"
    say "waiting for the primary $primary${error:+: $error}"
    if every 5 peers; then learn_from_peers; fi
    return
  fi
  rm -f "$RUNTIME/voted"
  make_slot || return
  if ! has_data; then
    clone 'the volume has no data'
  elif [[ $(control 'Database system identifier') != "$system" ]]; then
    say "the volume holds another database than $primary has. To discard it, delete its claim and this pod"
    pause 5
  elif ((failures >= 6)) && primary_commits; then
    clone 'the server keeps failing'
  elif ! own=$(position); then
    ((++failures))
  elif [[ $own > $current-$(padded_lsn "$end") ]]; then
    say "the volume has WAL that the primary $primary lacks. To discard it, delete its claim and this pod"
    pause 5
  elif [[ ${own:9:8}000000${own:17:2} < $oldest ]]; then
    clone 'the primary no longer has the WAL that this server needs'
  elif [[ ${own%-*} == "$current" ]]; then
    stream "$own"
  else
    fork=$(sql_on "$primary" "SELECT pg_read_file('pg_wal/$current.history')") || return
    fork=$(awk -v own="$((16#${own%-*}))" '$1 == own { print $2 }' <<< "$fork")
    if [[ -n $fork && ! ${own#*-} > $(padded_lsn "$fork") ]]; then stream "$own"; else rewind "$own"; fi
  fi
}

make_slot() {
  sql_on "$primary" "
    SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = :'slot' AND wal_status = 'lost';
    SELECT pg_create_physical_replication_slot(:'slot', true)
    WHERE NOT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = :'slot')" -v "slot=$SLOT" > /dev/null
}

primary_commits() {
  [[ $(sql_on "$primary" "SELECT count(*) >= $acks $ACKNOWLEDGING AND application_name <> '$POD'") == t ]]
}

# A server that was on its way to another timeline starts again without it. It could follow no other, and its replay would end early.
run_standby_at() {
  [[ -z $(unreached_files "$1") ]] || stop_server
  is_running || start_standby
}

stream() {
  run_standby_at "$1" || return
  say "catching up with $primary"
  upstream="$primary $timeline"
  ln -sf peer.key "$(upstream_key)"
  write_role
  due[stuck]=$((SECONDS + 10))
}

check_streaming() {
  local state replayed
  # A long wait for a primary that is lost would hold up this server's vote.
  [[ ! -e $RUNTIME/caught-up ]] || local PGCONNECT_TIMEOUT=2
  if [[ -e $RUNTIME/caught-up && -n $(processes 'walreceiver streaming') ]]; then
    state=streaming
  elif ! state=$(sql_on "$primary" "SELECT max(state) FROM pg_stat_replication WHERE application_name = '$POD'" 2> /dev/null); then
    say "the primary $primary does not answer"
    if ((SECONDS - last_streamed > 15)) && every 5 peers; then learn_from_peers; fi
    return
  fi
  if [[ $state == streaming ]]; then
    say "streaming from $primary"
    failures=0 last_streamed=$SECONDS due[stuck]=$((SECONDS + 10))
    : > "$RUNTIME/caught-up"
  elif [[ -z $state ]] && every 10 stuck; then
    # A server that still replays its own WAL is not stuck.
    if replayed=$(sql 'SELECT pg_last_wal_replay_lsn()' 2> /dev/null) && [[ $replayed == "$last_replayed" ]]; then
      ((++failures % 2)) || stop_server
    fi
    last_replayed=$replayed
    rm -f "$RUNTIME/caught-up"
    detach
  fi
}

# Runs a command that rewrites the data. It is given up if another primary is chosen meanwhile.
rewrite_data() {
  local source="$primary $timeline" pid
  "$@" &
  pid=$!
  while kill -0 "$pid" 2> /dev/null; do
    pause 0.2
    learn_from_config_map
    [[ "$primary $timeline" == "$source" && $stopping == false ]] || kill "$pid"
  done
  wait "$pid" && touch "$PGDATA/standby.signal" && sync "$PGDATA" && rm "$INCOMPLETE" && sync "$VOLUME"
}

mark_incomplete() {
  stop_server
  touch "$INCOMPLETE" && sync "$VOLUME"
}

rewind() {
  if [[ $1 == "${rewound_at:-}" ]]; then
    clone 'a rewind did not help'
    return
  fi
  rewound_at=$1
  say "rewinding to the history of $primary"
  mark_incomplete || return
  # pg_rewind must first recover a server that has crashed, which it cannot do for a standby.
  rm -f "$PGDATA/standby.signal" "$PGDATA/postmaster.pid"
  chmod u=rwx,go=,g-s "$PGDATA"
  held_limits | install_file limits.conf
  rewrite_data pg_rewind -D "$PGDATA" --source-server "$(conninfo "$primary")" --config-file "$CONFIG/main.conf"
}

clone() {
  say "cloning $primary, because $1"
  mark_incomplete && rm -rf "$PGDATA" || return
  failures=0
  rewrite_data pg_basebackup -D "$PGDATA" -d "$(conninfo "$primary")" --slot "$SLOT" --checkpoint fast --no-manifest ||
    pause 2
}
