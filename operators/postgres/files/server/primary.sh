# shellcheck shell=bash disable=SC2154
# What the supervisor does while the record names this server as the primary.

waiting_since=''

lead() {
  if [[ $mode == primary ]]; then
    # A primary that has lost its standbys may have been replaced.
    every 5 check || return
    local senders
    mapfile -t senders < <(processes 'walsender kplan_server')
    ((${#senders[@]} >= acks)) || learn_from_peers
    return
  fi
  every 1 start || return
  local own
  if ! has_data || ! own=$(position); then
    say 'this server is the primary, but its volume has no data. It waits for a failover or a restore'
    learn_from_peers
  elif [[ $own < $from ]]; then
    say "the volume is stale: it ends at $own, and this server was elected at $from. It waits for a failover"
    learn_from_peers
  elif [[ -e $RUNTIME/voted ]] || peers_agree "$own"; then
    waiting_since=''
    rm -f "$RUNTIME/voted"
    take_over
  fi
}

# Checks that nobody has a newer record, or WAL that this volume lacks.
peers_agree() {
  local file=$RUNTIME/position-for-$POD answers=0 theirs line needed=$((servers - acks))
  while read -r theirs line; do
    store_record "$line"
    [[ $record == "$applied" ]] || return 1
    if [[ $theirs > $1 ]]; then
      say "the volume is stale: it ends at $1, and a standby has $theirs. It waits for a failover"
      return 1
    fi
    ((++answers))
  done < <(ask_peers "COPY (SELECT) TO PROGRAM 'cat > /dev/null; bash /etc/kplan/ctl.sh position > $file';
    SELECT rtrim(pg_read_file('$file'), E'\n'), max(name) FROM pg_ls_dir('$RECORDS') name")
  ((needed < servers)) || needed=$((servers - 1))
  # So many standbys include one with each commit. If some stay away, those that a commit needs are enough.
  ((SECONDS - ${waiting_since:=$SECONDS} < 10)) || needed=$acks
  # A standby with no data cannot answer until it has cloned this server. Commits still wait for the standbys.
  ((SECONDS - waiting_since < 60)) || needed=0
  ((answers >= needed)) && return
  say "waiting for $needed standbys to confirm that this server is still the primary"
  return 1
}

take_over() {
  local current
  current=$(control "\(Latest checkpoint's TimeLineID\|Min recovery ending loc's timeline\)" | sort -n | tail -1)
  [[ -n $current ]] || return
  if ((current < timeline)); then
    promote
  elif ((current == timeline)) && [[ ! -e $PGDATA/standby.signal ]]; then
    say "starting as the primary, on timeline $timeline"
    start_server primary
  else
    say "the volume is not that of the primary of timeline $timeline. It waits for a failover"
  fi
}

promote() {
  local wal=$PGDATA/pg_wal own skipped name
  say "taking over as the primary, on timeline $timeline"
  printf -v name '%08X' "$timeline"
  # An earlier attempt may have been cut off.
  if compgen -G "$wal/$name*" > /dev/null; then
    stop_server
    rm -f "$wal/$name"*
  fi
  own=$(position) || return
  run_standby_at "$own" || return
  # A server that is still starting would take one of the empty histories below as its target, and never reach it.
  until [[ $(sql "SELECT 'recovering'" 2>&1) =~ recovering|not\ yet\ accepting|too\ many\ clients ]]; do
    is_still_elected || return
  done
  # PostgreSQL takes the first number that has no history file. An earlier election may have used the ones between.
  for ((skipped = 16#${own%-*} + 1; skipped < timeline; skipped++)); do
    printf -v name '%08X.history' "$skipped"
    touch "$wal/$name" "$wal/archive_status/$name.ready" || return
  done
  mode=primary
  until pg_ctl promote --no-wait &> /dev/null; [[ $(sql 'SELECT pg_is_in_recovery()' 2> /dev/null) == f ]]; do
    is_still_elected || return
  done
}

# Waits a moment, and says whether the promotion should go on.
is_still_elected() {
  pause 0.1
  learn_from_config_map
  is_running && [[ $primary == "$POD" && $stopping == false ]]
}
