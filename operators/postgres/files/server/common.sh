# shellcheck shell=bash disable=SC2034
# What the supervisor and ctl.sh share: paths, the record, and ways to ask a server.
set -uo pipefail
shopt -s nullglob
export LC_ALL=C

VOLUME=${PGDATA%/*}
# This file exists while the data is being cloned or rewound.
INCOMPLETE=$VOLUME/incomplete
RECORDS=$VOLUME/records
CONFIG=/etc/postgresql
# This folder is emptied when the container starts.
RUNTIME=/tmp/server

fail() {
  echo "$*" >&2
  exit 1
}

# initdb and pg_rewind need a name for their UID.
name_own_uid() {
  id -un &> /dev/null && return
  echo "postgres:x:$(id -u):$(id -g)::/tmp:/bin/bash" > /tmp/passwd
  echo "postgres:x:$(id -g):" > /tmp/group
  export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/tmp/passwd NSS_WRAPPER_GROUP=/tmp/group
}

# A record says who is primary: "TERM PRIMARY TIMELINE FROM SERVERS ACKS". Only plans make records, and the one with the
# highest term counts. PRIMARY is "-" during an election, and FROM is the position with which the primary was elected.
# Each is stored as the name of an empty file, which needs neither a lock nor free space.
read_record() {
  local all=("$RECORDS"/*)
  record='0 - 0 - 1 0'
  ((${#all[@]} == 0)) || record=${all[-1]##*/}
  read -r term primary timeline from servers acks <<< "$record"
  term=$((10#$term))
}

store_record() {
  local name
  read_record
  [[ $1 =~ ^[0-9]+( [A-Za-z0-9.-]+){5}$ ]] || return 1
  ((10#${1%% *} > term)) || return 0
  printf -v name '%010d %s' "$((10#${1%% *}))" "${1#* }"
  : > "$RECORDS/$name" && sync "$RECORDS" || return 1
  rm -f "$RECORDS/$record"
  read_record
}

# Servers log in to each other with a certificate. They need no password, so changing one cannot break replication.
conninfo() {
  echo "host=$1.$DOMAIN user=kplan_server dbname=postgres sslmode=verify-full sslrootcert=$CONFIG/server-ca.crt" \
    "sslcert=$CONFIG/peer.crt sslkey=$CONFIG/peer.key tcp_user_timeout=30000 keepalives_idle=10"
}

# Usage: sql QUERY [-v NAME=VALUE]...
sql() {
  # A database's owner can set its search_path, and so have the superuser call its own functions.
  PGCONNECT_TIMEOUT=${PGCONNECT_TIMEOUT:-10} PGOPTIONS='-c search_path=pg_catalog -c statement_timeout=0 -c log_statement=none' \
    timeout "${SQL_TIMEOUT:-20}" psql -XAtq -F ' ' -v ON_ERROR_STOP=1 "${@:2}" <<< "$1"
}

# Usage: sql_on POD QUERY [-v NAME=VALUE]...
sql_on() {
  PGCONNECT_TIMEOUT=${PGCONNECT_TIMEOUT:-5} SQL_TIMEOUT=${SQL_TIMEOUT:-10} sql "$2" -d "$(conninfo "$1")" "${@:3}"
}

# The standbys whose word counts for a commit, as a query.
ACKNOWLEDGING="FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = 'quorum'"

members() {
  local n
  for ((n = 0; n < ${1:-$servers}; n++)); do echo "${POD%-*}-$n"; done
}

has_data() {
  [[ -e $PGDATA/PG_VERSION && ! -e $INCOMPLETE ]]
}

control() {
  pg_controldata | sed -n "s/^$1: *//p"
}

# Prints 1A/2B as 16 digits, so that positions can be compared as text.
padded_lsn() {
  printf '%08X%08X' "$((16#${1%/*}))" "$((16#${1#*/}))"
}

# Prints the WAL segments that are in use, the newest first. A recycled one still has its old address in its header.
wal_segments() (
  cd "$PGDATA/pg_wal" || exit
  local names headers address n=0
  # A running server may recycle a segment meanwhile.
  for _ in 1 2 3 4 5; do
    names=(????????????????????????)
    headers=$(head -qc16 /dev/null "${names[@]}" | od -An -v -tx8 -w16) && break
    names=()
  done
  ((${#names[@]} > 0)) || exit
  while read -r _ address; do
    [[ ${address^^} != "${names[n]:8:8}${names[n]:22:2}000000" ]] || echo "${names[n]}"
    ((++n))
  done <<< "$headers" | tac
)

# Prints where the WAL on this volume ends, as TIMELINE-LSN. It reads the files, so the server need not run.
position() {
  local first last='' stats end
  for first in $(wal_segments 2> /dev/null); do
    [[ ${first:0:8} == "${last:0:8}" ]] || last=$first
    # It ends with an error where the WAL ends. It prints nothing if no whole record begins in these segments.
    stats=$(pg_waldump --stats -p "$PGDATA/pg_wal" "$first" "$last" 2> /dev/null) || (($? == 1)) || return
    [[ $stats =~ WAL\ statistics\ between\ [0-9A-F/]+\ and\ ([0-9A-F/]+): ]] || continue
    end=$(padded_lsn "${BASH_REMATCH[1]}")
    # A standby fetches a new timeline's first segment from its start. Until it is past the fork, it has more on the old one.
    [[ $end > $(fork_of "${last:0:8}") ]] || continue
    echo "${last:0:8}-$end"
    return
  done
  return 1
}

# Prints the position at which a timeline began, or nothing for the first.
fork_of() {
  local lsn
  lsn=$(awk '$1 ~ /^[0-9]+$/ { lsn = $2 } END { print lsn }' "$PGDATA/pg_wal/$1.history" 2> /dev/null)
  [[ -z $lsn ]] || padded_lsn "$lsn"
}

# Prints the PIDs of this container's PostgreSQL processes whose title begins so.
processes() {
  local file title
  for file in /proc/[0-9]*/cmdline; do
    { read -r -d '' title < "$file"; } 2> /dev/null || continue
    [[ $title != "postgres: $POD: $1"* ]] || echo "${file//[^0-9]/}"
  done
}

# A standby cannot run with less of these settings than its primary has. The control file has the primary's values.
declare -A LIMITS=(
  [max_connections]=max_connections
  [max_locks_per_transaction]=max_locks_per_xact
  [max_prepared_transactions]=max_prepared_xacts
  [max_wal_senders]=max_wal_senders
  [max_worker_processes]=max_worker_processes
)

# Prints the settings that must keep their old value until the primary has restarted with the lower one.
held_limits() {
  local name value control
  local -A wanted
  control=$(pg_controldata) || return
  while read -r name _ value; do
    [[ -z $name ]] || wanted[$name]=${value//\'/}
  done < "$CONFIG/postgresql.conf"
  for name in "${!LIMITS[@]}"; do
    [[ $control =~ ${LIMITS[$name]}\ setting:\ +([0-9]+) ]] || return
    ((wanted[$name] >= BASH_REMATCH[1])) || echo "$name = ${BASH_REMATCH[1]}"
  done
}

# Replaces a file of the configuration in one step, with standard input.
install_file() {
  (umask 077 && cat > "$CONFIG/$1.$$" && mv "$CONFIG/$1.$$" "$CONFIG/$1")
}

# Copies the mounted configuration, because PostgreSQL refuses a key that its group can read. Newer files from a plan stay.
install_mounted_files() {
  local file
  [[ ! -e $CONFIG/main.conf || /etc/kplan-config/postgresql.conf -nt $CONFIG/postgresql.conf ]] || return 0
  for file in /etc/kplan-config/*; do install_file "${file##*/}" < "$file" || return; done
  : > "$CONFIG/limits.conf"
  : > "$CONFIG/role.conf"
  printf "include '%s'\n" postgresql.conf limits.conf role.conf | install_file main.conf
}

# The builtin locale sorts the same under every C library, so a new image cannot corrupt an index.
create_data() {
  local staging=$VOLUME/new
  name_own_uid
  rm -rf "$staging"
  initdb -D "$staging" -U postgres --auth=reject --encoding=UTF8 --locale=C.UTF-8 --locale-provider=builtin \
    --data-checksums --no-instructions "$@" > /dev/null || return
  echo 'SET synchronous_commit = local; CREATE ROLE kplan_server LOGIN SUPERUSER REPLICATION' |
    postgres --single -D "$staging" -c "config_file=$CONFIG/main.conf" -c exit_on_error=on postgres > /dev/null || return
  mv -T "$staging" "$PGDATA" && sync "$VOLUME"
}
