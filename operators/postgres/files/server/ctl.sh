#!/bin/bash
# The commands that plans and probes run in a server's container. Each is safe to repeat.
# shellcheck source=common.sh
source /etc/kplan/common.sh
read_record

# Probes

ready() {
  local answer recovering standbys
  answer=$(sql "SELECT pg_is_in_recovery(), count(*) $ACKNOWLEDGING" 2>&1)
  # A server whose clients have taken every connection is not down, and its successor would fare no better.
  if [[ $answer == *'too many clients'* ]]; then
    answer="f $(processes 'walsender kplan_server' | wc -l)"
    [[ ! -e $PGDATA/standby.signal ]] || answer=t
  fi
  read -r recovering standbys <<< "${answer##*$'\n'}"
  if [[ $recovering == f ]]; then
    ((standbys >= acks)) || fail "the primary cannot commit: $standbys standbys are streaming, and it needs $acks"
  elif [[ $recovering != t || ! -e $RUNTIME/caught-up ]]; then
    fail "$(< "$RUNTIME/status")"
  elif [[ $(< /etc/kplan-record/role) == primary ]]; then
    fail "kplan takes this server for the primary, but it is a standby: $(< "$RUNTIME/status")"
  fi
}

# Fails only if PostgreSQL hangs. The supervisor starts one that has stopped.
alive() {
  [[ -z $(processes '') ]] || pg_isready -q -t 10 || (($? == 1))
}

disk() {
  df -B1 --output=size,pcent "$VOLUME" | awk 'NR == 2 { print "BYTES=" $1; print "PERCENT=" int($2) }'
}

# Elections

survey() {
  echo "TERM=$term"
  if has_data; then echo DATA=yes; else echo DATA=no; fi
}

can_vote() {
  has_data || fail "$(< "$RUNTIME/status")"
  survey
}

describe() {
  local own=none
  if has_data; then
    own=$(position) || fail 'the WAL cannot be read'
    echo "MAJOR=$(< "$PGDATA/PG_VERSION")"
  fi
  printf 'TERM=%d\nPOSITION=%s\nTIMELINE=%d\n' "$term" "$own" "$(newest_timeline)"
}

newest_timeline() {
  local histories=(00000001 "$PGDATA"/pg_wal/*.history) name
  name=${histories[-1]##*/}
  echo $((16#${name:0:8} > timeline ? 16#${name:0:8} : timeline))
}

create() {
  has_data || { rm -rf "$PGDATA" "$INCOMPLETE" && create_data --sync-method fsync; }
}

announce() {
  store_record "$1" || fail "cannot store the record $1"
  echo 1<> "$RUNTIME/wake"
}

# Promises to take no more WAL or commits until a newer record says so, and then prints the position.
vote() {
  announce "$1"
  until [[ $(cat "$RUNTIME/applied" 2> /dev/null) -ge $term ]] || ! has_data; do sleep 0.05; done
  [[ "$term ${record#* }" == "$1" ]] || fail "this server has the later record $record"
  : > "$RUNTIME/voted"
  describe
}

checkpoint() {
  SQL_TIMEOUT=0 sql CHECKPOINT
}

# Replication

# Usage: commits RECORD. The record is for a new primary that has missed its announcement.
commits() {
  announce "$1"
  [[ $(sql 'SELECT pg_is_in_recovery()' 2> /dev/null) == f ]] || fail "$(< "$RUNTIME/status")"
  ready
}

caught_up() {
  local end
  end=$(sql_on "$primary" 'SELECT pg_current_wal_flush_lsn()') || return
  until [[ $(sql "SELECT pg_last_wal_replay_lsn() >= '$end'") == t ]]; do
    ((SECONDS < 10)) || { echo "$POD has not replayed up to $end" >&2 && return 1; }
    sleep 0.2
  done
}

# Usage: all-streaming [SERVERS]
all_streaming() {
  local streaming member
  streaming=$(sql_on "$primary" "SELECT application_name FROM pg_stat_replication WHERE state = 'streaming'") || exit
  for member in $(members "$@"); do
    [[ $member == "$primary" ]] || grep -qxF "$member" <<< "$streaming" || fail "$member is not streaming from $primary"
  done
}

# Succeeds once the primary has the quorum of this record, and that quorum has every commit made so far.
quorum_holds() {
  local names end
  announce "$1"
  if [[ $primary != "$POD" ]] || ((${POD##*-} >= servers)); then
    echo 'a failover has changed the primary' >&2
    exit 2
  fi
  [[ $(< "$RUNTIME/applied") == "$term" ]] || fail 'waiting for the supervisor'
  names=$(sed -n "s/^synchronous_standby_names = '\(.*\)'/\1/p" "$CONFIG/role.conf")
  [[ $(sql 'SHOW synchronous_standby_names') == "$names" ]] || fail 'waiting for the reload'
  # The processes that serve the standbys reload a moment after this one.
  sleep 1
  end=$(sql 'SELECT pg_current_wal_flush_lsn()') || exit
  sleep 0.5
  [[ $(sql "SELECT count(*) >= $acks $ACKNOWLEDGING AND flush_lsn >= '$end'") == t ]] ||
    fail "waiting for $acks standbys to receive $end"
  echo "TERM=$term"
}

# Usage: drop-slots SERVERS
drop_slots() {
  sql "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
    WHERE substring(slot_name FROM '^kplan_(\d+)\$')::int >= :'servers'" -v "servers=$1" > /dev/null
}

# Settings

# Reads files from standard input, each after a line "==> NAME". A mounted ConfigMap would lag by a minute or more.
reload() {
  local incoming file since
  incoming=$(mktemp -d) && awk -v to="$incoming" '/^==> / { file = to "/" $2; next } { print > file }' || exit
  [[ -e $incoming/end ]] || fail 'the files were cut off'
  rm "$incoming/end"
  for file in "$incoming"/*; do install_file "${file##*/}" < "$file" || exit; done
  rm -r "$incoming"
  # A standby learns its primary's limits from the WAL.
  [[ $primary == "$POD" || $(sql 'SELECT pg_is_wal_replay_paused()') == t ]] || caught_up || exit
  held_limits | install_file limits.conf || exit
  since=$(sql 'SELECT now(); SELECT FROM pg_reload_conf()') || exit
  until [[ $(sql "SELECT pg_conf_load_time() >= '$since'") == t ]]; do
    ((SECONDS < 30)) || fail 'the server has not reloaded its settings'
    sleep 0.1
  done
  check_settings
}

# A reload only logs its errors.
check_settings() {
  local errors
  errors=$(sql "SELECT concat_ws(': ', file.name, error) FROM pg_file_settings file
      WHERE error IS NOT NULL AND NOT EXISTS (SELECT FROM pg_settings WHERE lower(name) = lower(file.name) AND context = 'postmaster')
    UNION ALL SELECT 'pg_hba.conf: ' || error FROM pg_hba_file_rules WHERE error IS NOT NULL") || exit
  [[ -z $errors ]] || fail "$errors"
}

# Exits with 0 for yes, 1 for no, and 2 if the server does not answer.
needs_restart() {
  local answer
  answer=$(sql 'SELECT bool_or(pending_restart) FROM pg_settings') || exit 2
  [[ $answer == t ]]
}

limits() {
  local held
  held=$(held_limits) || exit
  echo "LOWERED=${held//$'\n'/, }"
}

# The supervisor starts the primary again, with the limits as they are configured.
lower_limits() {
  [[ -z $(held_limits) ]] || { checkpoint && pg_ctl stop --mode fast --no-wait && fail 'restarting the primary'; } || exit
  commits "$record"
}

# psql hashes the password, which it reads from standard input, so that it reaches no log.
set_password() {
  local password
  password=$(cat)
  printf '%s\n' "$password" "$password" | psql -Xq -v ON_ERROR_STOP=1 -c '\password postgres'
}

"${1//-/_}" "${@:2}"
