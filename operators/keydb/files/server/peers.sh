#!/bin/sh
# The replication links of a multimaster set, whose members are the ordinals below COUNT.
#   peers.sh link COUNT     makes each server copy from exactly the others, and checks that it does
#   peers.sh whole COUNT    checks that each copies from all the others, and that they have this one's writes
#   peers.sh joined COUNT   checks the links between this server and the others that are running
#   peers.sh stop           gives clients time to leave, and the peers time to take the last writes
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

self=$POD_NAME.$PEER_DOMAIN
members=$(hosts "${2:-0}")

# require_link HOST PEER
require_link() {
  [ "$1" != "$2" ] || return 0
  current=$(links "$1") || exit 1
  echo "$current" | grep -qxF "$2 up" || fail "the link from ${1%%.*} to ${2%%.*} is not up"
}

require_mesh() {
  for host in $members; do
    for peer in $members; do require_link "$host" "$peer"; done
  done
}

# Both forms of REPLICAOF can be repeated.
add_links() {
  for peer in $members; do
    [ "$peer" != "$1" ] || continue
    reply=$(admin "$1" REPLICAOF "$peer" 6379) || true
    case $reply in OK*) ;; *) fail "${1%%.*} cannot copy from ${peer%%.*}: $reply" ;; esac
  done
}

remove_links() {
  current=$(links "$1") || exit 1
  for peer in $(echo "$current" | cut -d ' ' -f 1); do
    echo "$members" | grep -qxF "$peer" || expect OK admin "$1" REPLICAOF REMOVE "$peer" 6379
  done
}

# Peers acknowledge once a second how much of this server's stream they have applied.
await_acknowledgements() {
  replication=$(info 127.0.0.1 replication) || exit 1
  written=$(echo "$replication" | field master_repl_offset)
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    replication=$(info 127.0.0.1 replication) || exit 1
    slowest=$(echo "$replication" | sed -n 's/^slave[0-9]*:.*,offset=\([0-9]*\).*/\1/p' | sort -n | head -n 1)
    [ "${slowest:-$written}" -lt "$written" ] || return 0
    sleep 1
  done
  fail "a peer of $POD_NAME is $((written - slowest)) bytes behind"
}

[ "$MODE $1" != 'replicated whole' ] || exec sh "$(dirname "$0")/replication.sh" "$@"
[ "$MODE" = multimaster ] || exit 0
case $1 in
  link)
    for host in $members; do
      remove_links "$host"
      add_links "$host"
    done
    require_mesh
    ;;
  whole)
    # A run that died while growing can have left links unmade.
    for host in $members; do add_links "$host"; done
    require_mesh
    for host in $members; do require_link "$host" "$self"; done
    await_acknowledgements
    ;;
  joined)
    for host in $members; do
      answers "$host" || continue
      add_links "$host"
      require_link "$host" "$self"
      require_link "$self" "$host"
    done
    ;;
  stop)
    sleep 3
    admin 127.0.0.1 CLIENT PAUSE 15000 WRITE >/dev/null
    await_acknowledgements
    ;;
esac
