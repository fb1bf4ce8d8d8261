#!/bin/sh
# probe.sh started | ready | alive
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

# A new server is empty, so clients stay away until it has copied from one peer. It starts
# alone when no peer answers, and after five minutes whatever its links say.
has_first_copy() {
  peers=$(links 127.0.0.1) || return 1
  case $peers in *' up'*) return 0 ;; esac
  [ "$(info 127.0.0.1 server | field uptime_in_seconds)" -lt 300 ] || return 0
  for peer in $(echo "$peers" | cut -d ' ' -f 1); do
    if answers "$peer"; then fail "waiting for a first copy from $peer"; fi
  done
}

case $1 in
  started)
    expect PONG admin 127.0.0.1 PING
    has_first_copy
    ;;
  ready) expect PONG admin 127.0.0.1 PING ;;
  # INFO answers while data is loading, which a restart would only begin again.
  alive) info 127.0.0.1 server >/dev/null ;;
esac
