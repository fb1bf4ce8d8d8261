#!/bin/bash
# The supervisor of one server. It keeps PostgreSQL in the role that the newest record gives it, and never chooses one.
# shellcheck disable=SC2119,SC2120
# shellcheck source=common.sh
source /etc/kplan/common.sh
# shellcheck source=primary.sh
source /etc/kplan/primary.sh
# shellcheck source=standby.sh
source /etc/kplan/standby.sh

postmaster=''
# What PostgreSQL runs as: "primary", "standby", or nothing.
mode=''
status=''
stopping=false

# Logs a change, which the readiness probe then gives as its reason.
say() {
  [[ $* != "$status" ]] || return 0
  status=$*
  echo "$(date -u '+%F %T UTC') supervisor: $status"
  echo "$status" > "$RUNTIME/status"
}

# Sleeps, unless ctl.sh has news.
pause() {
  read -r -t "$1" -u 8 || true
}

is_running() {
  [[ -n $postmaster ]] && kill -0 "$postmaster" 2> /dev/null
}

# Writes the settings that follow from the record. A standby has them too, so they hold from its first commit.
write_role() {
  local names role="cluster_name = '$POD'"
  if ((acks > 0)); then
    # shellcheck disable=SC2046
    printf -v names '"%s",' $(members)
    role+=$'\n'"synchronous_standby_names = 'ANY $acks (${names%,})'"
  fi
  if [[ -n $upstream ]]; then
    role+=$'\n'"primary_slot_name = '$SLOT'"
    role+=$'\n'"primary_conninfo = '$(conninfo "${upstream% *}") sslkey=$(upstream_key) options=''-c wal_sender_timeout=10s'''"
  fi
  install_file role.conf <<< "$role" || fail "cannot write to $CONFIG"
  ! is_running || kill -HUP "$postmaster"
}

start_server() {
  mode=$1
  if [[ $mode == standby ]]; then held_limits; fi | install_file limits.conf
  write_role
  # Kubernetes may have opened the folder to the pod's group.
  chmod u=rwx,go=,g-s "$PGDATA"
  rm -f "$PGDATA/postmaster.pid" /var/run/postgresql/.s.PGSQL.*
  postgres -c "config_file=$CONFIG/main.conf" &
  postmaster=$!
}

# Sends PostgreSQL a signal, and waits this many seconds for it to end.
ends_after() {
  local tries=$(($2 * 20))
  while is_running; do
    # A server that is just starting may miss the first one.
    kill "-$1" "$postmaster" 2> /dev/null
    ((tries-- > 0)) || return 1
    pause 0.05
  done
}

# A fast shutdown first sends all WAL to the standbys. Nothing of the server is left when this returns.
stop_server() {
  local left
  [[ -n $postmaster ]] || return 0
  ends_after INT "${1:-15}" || ends_after QUIT 2 || ends_after KILL 86400
  while left=$(processes '') && [[ -n $left ]]; do
    # shellcheck disable=SC2086
    kill -KILL $left 2> /dev/null
    pause 0.05
  done
  postmaster='' mode=''
  detach
  rm -f "$RUNTIME/caught-up"
}

# Prints what each standby answers to a query. They are all asked at once.
ask_peers() (
  for peer in $(members); do
    [[ $peer == "$POD" || $peer == "$primary" ]] || sql_on "$peer" "$1" 2> /dev/null &
  done
  wait
)

# A server that missed a plan's announcement learns it from the others, sooner than from the mounted ConfigMap.
learn_from_peers() {
  local line
  while read -r line; do store_record "$line"; done < <(ask_peers "SELECT max(name) FROM pg_ls_dir('$RECORDS') name")
}

learn_from_config_map() {
  local line=''
  { read -r line < /etc/kplan-record/record; } 2> /dev/null
  store_record "$line"
}

# Succeeds at most once in this many seconds for each name.
declare -A due=()
every() {
  ((SECONDS >= ${due[$2]:-0})) && due[$2]=$((SECONDS + $1))
}

rm -rf "$RUNTIME"
mkdir -p "$RUNTIME" "$RECORDS" && mkfifo "$RUNTIME/wake" || exit
exec 8<> "$RUNTIME/wake"
# PostgreSQL inherits this, so a reload that comes very early does not end it.
trap '' HUP
trap 'stopping=true; echo >&8' TERM INT
name_own_uid
# After a forced deletion, the pod before this one may still be running on the same volume.
exec 9>> "$VOLUME/lock"
until flock -n 9; do
  ! $stopping || exit
  say 'waiting for the pod before this one to stop'
  pause 1
done
install_mounted_files || exit
rm -f "$CONFIG"/upstream-*.key
if has_data; then
  major=$(postgres -V | grep -oE '[0-9]+' | head -1)
  [[ $(< "$PGDATA/PG_VERSION") == "$major" ]] ||
    fail "the data is of PostgreSQL $(< "$PGDATA/PG_VERSION"), but the image has $major"
  # A restore that was cut off leaves these, each as large as the data.
  rm -rf "$PGDATA".{staging,restored,replaced}
fi

applied=''
until $stopping; do
  learn_from_config_map
  if [[ $record != "$applied" ]]; then
    applied=$record
    [[ $primary == "$POD" || $mode != primary ]] || stop_server
    [[ $upstream == "$primary $timeline" ]] || detach
    write_role
    due=([peers]=$((SECONDS + 5))) waiting_since=''
    # From here on, this server takes no WAL and no commit that the record forbids. ctl.sh waits for that.
    echo "$term" > "$RUNTIME/applied"
  fi
  if [[ -n $postmaster ]] && ! is_running; then
    [[ $mode != standby ]] || ((++failures))
    say 'PostgreSQL has stopped'
    stop_server
    # A plan sends settings only to healthy servers, so a correction comes this way.
    install_mounted_files
  fi
  if [[ $primary == "$POD" ]]; then lead; else follow; fi
  read_record
  [[ $record == "$applied" ]] || continue
  if [[ $mode == primary || -n $upstream || $primary == - ]]; then pause 1; else pause 0.3; fi
done
stop_server 50
