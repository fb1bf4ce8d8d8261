#!/bin/sh
# probe.sh started | ready | alive | admits COUNT
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

# A new server is empty, so clients stay away until it has copied from the peers that are running.
# After five minutes it starts whatever its links say.
has_first_copy() {
  peers=$(links 127.0.0.1) || return 1
  [ "$(info 127.0.0.1 server | field uptime_in_seconds)" -lt 300 ] || return 0
  for peer in $(echo "$peers" | sed -n 's/ down$//p'); do
    if (info "$peer" server) >/dev/null 2>&1; then fail "waiting for a first copy from $peer"; fi
  done
}

case $1 in
  started)
    expect PONG admin 127.0.0.1 PING
    [ "$MODE" != multimaster ] || has_first_copy
    ;;
  ready)
    [ "$MODE" != replicated ] || exec sh "$(dirname "$0")/replication.sh" ready
    expect PONG admin 127.0.0.1 PING
    ;;
  # After a roll. It only reads, so that a full server can be rolled too.
  admits)
    PASSWORD=$(cat /etc/kplan-client/password)
    expect 0 client "$POD_NAME.$PEER_DOMAIN" EXISTS kplan:absent
    sh "$(dirname "$0")/peers.sh" joined "$2"
    ;;
  alive)
    [ "$MODE" != replicated ] || exec sh "$(dirname "$0")/replication.sh" alive
    # INFO answers while data is loading, which a restart would only begin again.
    info 127.0.0.1 server >/dev/null
    ;;
esac
