#!/bin/sh
# Writes and reads as a client would, and checks that each server's write reaches the others.
set -eu
# shellcheck source=../server/common.sh
. "$(dirname "$0")/common.sh"

# soon REPLY HOST COMMAND...: names, endpoints and replication all lag a little.
soon() {
  wanted=$1
  shift
  for _ in $(seq 60); do
    reply=$(client "$@") || true
    [ "$reply" != "$wanted" ] || return 0
    sleep 0.5
  done
  fail "$*: expected $wanted, got: ${reply:-nothing}"
}

soon PONG "$NAME" PING
writers=$(hosts "$SERVERS")
readers=$writers
if [ "$MODE" = replicated ]; then
  writers=$NAME
  readers="$readers $NAME-ro"
fi
for writer in $writers; do
  key=kplan:validation:$POD_NAME:${writer%%.*}
  soon OK "$writer" SET "$key" "$POD_NAME" EX 600
  for reader in $readers; do soon "$POD_NAME" "$reader" GET "$key"; done
  client "$writer" DEL "$key" >/dev/null
done
for host in $readers; do
  case $(cli '' -h "$host" GET "$key") in
    NOAUTH*) ;;
    *) fail "$host does not ask for a password" ;;
  esac
done
echo "SERVERS=$SERVERS" >/dev/termination-log
