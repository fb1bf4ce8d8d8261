#!/usr/bin/env bash
# Reads and changes who votes: members.sh list | add ORDINAL | remove ORDINAL. Each is safe to repeat.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

found=$(voters 127.0.0.1) || fail "$POD_NAME is not serving requests"
mapfile -t ordinals <<<"$found"

is_voter() {
  [[ " ${ordinals[*]} " == *" $1 "* ]]
}

# Through this server, whose password is the one that it was started with.
reconfigure() {
  local answer
  answer=$({ log_in && echo "reconfig $*"; } | client 127.0.0.1) || true
  [[ $answer == *'Committed new configuration'* ]] || fail "reconfig $1 is not confirmed: ${answer##*$'\n'}"
}

case $1 in
  list)
    IFS=,
    echo "{\"voters\": [${ordinals[*]}]}"
    ;;
  add)
    if is_voter "$2"; then exit; fi
    # ZooKeeper would accept a server that is not running, and the quorum would then need it.
    leader_among "${ordinals[@]}" "$2" >/dev/null
    reconfigure -add "$(member_line "$2" participant)"
    ;;
  remove)
    if ! is_voter "$2"; then exit; fi
    # The one that leaves may be dead. ZooKeeper refuses if those that stay have no quorum.
    reconfigure -remove $(($2 + 1))
    ;;
  *) fail "unknown action $1" ;;
esac
