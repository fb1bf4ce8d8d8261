#!/bin/sh
# Writes and reads as a client would, and checks that each server's write reaches the others.
set -eu
# shellcheck source-path=SCRIPTDIR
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
hosts=$(for ordinal in $(seq 0 $((SERVERS - 1))); do host_of "$ordinal"; done)
for writer in $hosts; do
  key=kplan:validation:$POD_NAME:${writer%%.*}
  soon OK "$writer" SET "$key" "$POD_NAME" EX 600
  for reader in $hosts; do soon "$POD_NAME" "$reader" GET "$key"; done
  client "$writer" DEL "$key" >/dev/null
  case $(timeout 10 "$SERVER-cli" -h "$writer" GET "$key" 2>&1) in
    NOAUTH*) ;;
    *) fail "$writer does not ask for a password" ;;
  esac
done
echo "SERVERS=$SERVERS" >/dev/termination-log
