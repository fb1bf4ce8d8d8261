#!/bin/sh
# Prepares the data folder, adds users and peers to the settings, and becomes the server.
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

# The restore plan leaves a whole folder behind, so this can be cut off and repeated.
if [ -d /data/restored ]; then
  rm -rf /data/db
  mv /data/restored /data/db
fi
rm -rf /data/incoming
mkdir -p /data/db
cd /data/db

# KeyDB would not see Valkey's log, and start empty.
if [ "$SERVER" = valkey ]; then
  touch written-by-valkey
elif [ -e written-by-valkey ]; then
  fail "this volume's data is Valkey's: uninstall, and install with SERVER=valkey"
fi

if [ -e appendonly.aof ] || [ -e appendonlydir/appendonly.aof.manifest ]; then
  [ "$APPEND_ONLY" = true ] || fail "this volume's data is in an append-only file: install with APPEND_ONLY=true"
elif [ "$APPEND_ONLY" = true ] && [ -e dump.rdb ]; then
  # With the log on, the server ignores dump.rdb and starts empty. A snapshot is a valid log, though.
  cp dump.rdb appendonly.partial
  sync appendonly.partial
  mv appendonly.partial appendonly.aof
fi

accepted=
for candidate in "$PASSWORD" "${OLD_PASSWORD:-}" "${NEW_PASSWORD:-}"; do
  [ -z "$candidate" ] || accepted="$accepted #$(digest "$candidate")"
done

umask 077
{
  echo "maxmemory $((MEMORY_LIMIT * MAX_MEMORY_PERCENT / 100))"
  cat /etc/kplan/server.conf
  echo
  echo "user default on$accepted ~* &* $CLIENT_COMMANDS"
  echo "user kplan on #$(digest "$INTERNAL_PASSWORD") ~* &* +@all"
  echo "user metrics on #$(digest "$METRICS_PASSWORD") +ping +info +latency +slowlog|len +client|setname"
  if [ "$MODE" = multimaster ]; then
    echo "masteruser kplan"
    echo "masterauth $INTERNAL_PASSWORD"
    # Without these two first, each replicaof would replace the one before.
    echo "active-replica yes"
    echo "multi-master yes"
    for ordinal in $(seq 0 $((SERVERS - 1))); do
      [ "$NAME-$ordinal" = "$POD_NAME" ] || echo "replicaof $(host_of "$ordinal") 6379"
    done
  fi
} >/tmp/server.conf
# A later pod may run under another UID in the same group.
umask 007

unset PASSWORD OLD_PASSWORD NEW_PASSWORD INTERNAL_PASSWORD METRICS_PASSWORD
exec "$SERVER-server" /tmp/server.conf
