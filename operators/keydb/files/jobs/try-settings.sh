#!/bin/sh
# Starts a throw-away server and uses it as a client, so that a bad image or setting fails before a real one has it.
set -eu
# shellcheck source=../server/common.sh
. "$(dirname "$0")/common.sh"

reject() {
  tail -n 8 /tmp/server.log >&2
  fail "$1. No real server was given this image and these settings"
}

PASSWORD=$(cat /proc/sys/kernel/random/uuid)
export PASSWORD INTERNAL_PASSWORD="$PASSWORD" METRICS_PASSWORD="$PASSWORD"
# With no plan to elect it, it would never take a write.
[ "$MODE" != replicated ] || MODE=standalone
SERVERS=0 sh "$(dirname "$0")/start.sh" >/tmp/server.log 2>&1 &
server=$!
trap 'kill -KILL "$server" 2>/dev/null || true' EXIT

deadline=$(($(date +%s) + 60))
until answers 127.0.0.1; do
  kill -0 "$server" 2>/dev/null || reject "The server does not start"
  [ "$(date +%s)" -lt "$deadline" ] || reject "The server does not answer on port 6379: $(admin 127.0.0.1 PING)"
  sleep 0.2
done

reply=$(client 127.0.0.1 SET kplan:trial written) || true
case $MODE:$reply in
  # The real servers have the peers that min-replicas-to-write asks for.
  *:OK | multimaster:NOREPLICAS*) ;;
  *) reject "A client cannot write: $reply" ;;
esac
