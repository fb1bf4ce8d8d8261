#!/bin/sh
# Prepares the data folder, adds users and peers to the settings, and runs the server.
set -eu
# A container's first process ignores a signal that it does not handle, and would then be killed only after the grace period.
trap 'exit 143' TERM
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

# The server is not the container's first process, because it would not reap the orphan that BusyBox's timeout leaves at each call.
if [ "${1:-}" = serve ]; then
  "$SERVER-server" /tmp/server.conf &
  server=$!
  trap 'kill "$server" || true' TERM
  while true; do
    wait "$server" && exit || code=$?
    kill -0 "$server" 2>/dev/null || exit "$code"
  done
fi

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

# The file "current" says until when this volume kept up with a primary. A snapshot is only as current as it is new.
if [ "$MODE" != replicated ]; then
  rm -f current
elif [ ! -e appendonly.aof ] && [ ! -e appendonlydir/appendonly.aof.manifest ]; then
  if [ ! -e dump.rdb ]; then
    rm -f current
  elif [ -s current ] && [ "$(stat -c %Y dump.rdb)" -lt "$(cut -d ' ' -f 1 current)" ]; then
    elected=$(cut -d ' ' -f 2 current)
    echo "$(stat -c %Y dump.rdb) $elected replica" >current
  fi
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
  if [ -n "${TLS:-}" ]; then
    printf '%s\n' 'port 0' 'tls-port 6379' 'tls-replication yes' 'tls-auth-clients no'
    printf 'tls-%s-file /etc/kplan-tls/%s\n' cert tls.crt key tls.key ca-cert ca.crt
  fi
  [ "$MODE" = standalone ] || echo "masterauth $INTERNAL_PASSWORD"
  if [ "$MODE" = replicated ]; then
    # A replica of nobody takes no writes and gives no copies. Only agent.sh makes it more.
    printf '%s\n' 'replicaof 127.0.0.1 0' "replica-announce-ip $POD_NAME.$PEER_DOMAIN"
    printf '%s\n' "masteruser replica-${POD_NAME##*-}" 'repl-ping-replica-period 1' 'min-replicas-max-lag 5'
  elif [ "$MODE" = multimaster ]; then
    echo "masteruser kplan"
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

if [ "$MODE" = replicated ]; then
  rm -rf /tmp/agent
  sh "$(dirname "$0")/agent.sh" &
fi
unset PASSWORD OLD_PASSWORD NEW_PASSWORD INTERNAL_PASSWORD METRICS_PASSWORD
exec sh "$0" serve
