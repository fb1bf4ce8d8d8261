#!/bin/bash
# Commits through the read-write Service, as a client does, and finds that commit on every standby.
set -uo pipefail
export PGCONNECT_TIMEOUT=5 PGOPTIONS='-c search_path=pg_catalog'

# Repeats a query until its answer is not "f". Services and DNS follow the pods a moment later.
ask() {
  local answer deadline=$((SECONDS + 90))
  until answer=$(timeout 30 psql -XAtq -h "$1" -c "$2" 2>&1) && [[ $answer != f ]]; do
    if ((SECONDS > deadline)); then
      echo "Error: $1 $3: ${answer%%$'\n'*}" >&2
      return 1
    fi
    sleep 1
  done
  echo "$answer"
}

# The message is a commit that waits for the quorum, and leaves nothing in any database.
commit=$(ask "$PGHOST" "SELECT current_setting('cluster_name'), pg_logical_emit_message(true, 'kplan', 'validation')" \
  'does not commit') || exit
primary=${commit%|*}
for ((n = 0; n < REPLICAS; n++)); do
  [[ $INSTANCE-$n == "$primary" ]] ||
    ask "$INSTANCE-$n.$DOMAIN" "SELECT pg_is_in_recovery() AND pg_last_wal_replay_lsn() >= '${commit#*|}'" \
      'has not replayed the commit' > /dev/null || exit
done
ask "$READ_HOST" "SELECT pg_is_in_recovery() OR $REPLICAS = 1" 'does not lead to a standby' > /dev/null || exit
echo "PRIMARY=$primary" > /dev/termination-log
