#!/bin/bash
# Valkey's client, with KeyDB's links acted out: a link is up while its peer would allow SYNC, and SET and DEL
# are repeated on the servers that copy from this one. Nothing else is copied, so a new server stays empty.
options=()
host=127.0.0.1
while [[ $1 == --user || $1 == -h ]]; do
  if [[ $1 == -h ]]; then host=$2; else options+=("$1" "$2"); fi
  shift 2
done

on() {
  valkey-cli "${options[@]}" -t 2 -h "$@"
}

peers_of() {
  on "$1" ACL USERS | sed -n 's/^peer://p'
}

case "$1 $2" in
  'REPLICAOF REMOVE') [[ $(on "$host" ACL DELUSER "peer:$3") == 1 ]] && echo OK ;;
  REPLICAOF*) on "$host" ACL SETUSER "peer:$2" ;;
  'INFO replication')
    on "$host" "$@" || exit
    for peer in $(peers_of "$host"); do
      [[ $(on "$peer" ACL DRYRUN kplan SYNC 2>&1) == OK ]] && status=up || status=down
      printf 'master%s_host:%s\r\nmaster%s_link_status:%s\r\n' "${index:+_$index}" "$peer" "${index:+_$index}" "$status"
      ((index += 1))
    done
    ;;
  'SET '* | 'DEL '*)
    on "$host" "$@" || exit
    for peer in $(peers_of "$host"); do
      [[ $(peers_of "$peer") != *"$host"* ]] || on "$peer" "$@" >/dev/null
    done
    ;;
  *) on "$host" "$@" ;;
esac
