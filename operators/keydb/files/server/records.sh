# shellcheck shell=sh
# What agent.sh and replication.sh both know of a primary with replicas.
#
# A record says who is primary: TERM PRIMARY PROCESS ELECTED SERVERS. A server obeys the highest term that it has seen.
# PROCESS is the run_id that was elected, in the term ELECTED. The record counts the ordinals below SERVERS.
# With no PRIMARY ("-"), PROCESS is "vote" during an election and "start" before the first.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

# Each record is the name of an empty file, so writers need no lock. They outlive a restart of the container.
RECORDS=/tmp/records
# This is emptied for each server process.
AGENT=/tmp/agent
# These hold "TIME ELECTED ROLE": when the data in memory, and the data on disk, last kept up with which primary.
IN_MEMORY=$AGENT/current
ON_DISK=/data/db/current

store_record() {
  echo "$1" | grep -qxE '[0-9]+ [a-z0-9.-]+ [a-z0-9]+ [0-9]+ [1-9]' || return 1
  mkdir -p "$RECORDS"
  : >"$RECORDS/$1"
}

# Sets term, primary, process, elected, servers and min_replicas.
# shellcheck disable=SC2034
read_record() {
  read -r term primary process elected servers <<END
$({ ls "$RECORDS" && cat /etc/kplan-record/record; } | LC_ALL=C sort -n | tail -n 1)
END
  min_replicas=$(((servers - 1) / 2))
}

is_counted() {
  [ "${POD_NAME##*-}" -lt "$servers" ]
}

# look HOST: reads the server's INFO, for `has` and `value`.
look() {
  status=$(info "$1" default) || return 1
  now=$(date +%s)
}

# has FIELD:VALUE
has() {
  case "$status
" in *"
$1
"*) ;; *) return 1 ;; esac
}

value() {
  echo "$status" | field "$1"
}

# follows POD
follows() {
  has "master_host:$1.$PEER_DOMAIN" && has master_link_status:up
}

# A replica that is taking its first copy counts, and a new primary gets 10 s. Otherwise each failover could cause another.
is_serving() {
  has role:master || return 1
  [ "$min_replicas" -gt 0 ] && [ $((now - $(cat "$AGENT/promoted"))) -gt 10 ] || return 0
  copying=$(echo "$status" | grep "^slave[0-9]*:ip=$NAME-.*$PEER_DOMAIN," | grep -cv state=online) || true
  [ $(($(value min_slaves_good_slaves) + copying)) -ge "$min_replicas" ]
}

# Prints "TIME ELECTED ROLE" for the data that this server has. TIME is 0 if it has none.
data_note() {
  if [ -s "$IN_MEMORY" ]; then
    cat "$IN_MEMORY"
  elif [ -s "$ON_DISK" ]; then
    cat "$ON_DISK"
  elif echo "$status" | grep -q '^db[0-9]*:keys='; then
    # The data comes from a backup, or from a standalone server.
    saved=$({ echo 1 && stat -c %Y /data/db/appendonlydir/*[fb] /data/db/dump.rdb 2>/dev/null; } | sort -n | tail -n 1)
    echo "$saved 0 replica"
  else
    echo '0 -1 replica'
  fi
}

current_until() {
  data_note | cut -d ' ' -f 1
}

# Servers compare ages and not times, because their clocks may differ.
age() {
  until=$(current_until)
  if [ "$until" = 0 ]; then echo none; else echo $((now > until ? now - until : 0)); fi
}

# Noting a time and publishing an age take a few seconds, so ages that are this close count as equal.
# shellcheck disable=SC2034
SAME_AGE=6
