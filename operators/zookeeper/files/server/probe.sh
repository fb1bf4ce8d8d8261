#!/usr/bin/env bash
# Questions about this server, for the kubelet and for rolls. Only "admits" starts a JVM.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

case $1 in
  runs) # True without a quorum too, which a restart would not mend.
    [[ $(ask 127.0.0.1 ruok) == imok ]] || fail "the server does not answer"
    ;;
  serves)
    status 127.0.0.1 Mode >/dev/null || fail "$POD_NAME is not serving requests: it is not part of a quorum"
    ;;
  admits)
    status 127.0.0.1 Mode >/dev/null || fail "$POD_NAME is not serving requests"
    write_and_read "$(host_of "${POD_NAME##*-}")"
    ;;
  leads) # In an election, the answer is neither yes nor no.
    mode=$(status 127.0.0.1 Mode) || { echo "$POD_NAME is not serving requests" >&2 && exit 2; }
    [[ $mode == leader ]]
    ;;
  all-serve) # A follower serves only once it has caught up with the leader.
    ordinals=$(voters 127.0.0.1) || fail "$POD_NAME is not serving requests"
    # shellcheck disable=SC2086
    leader_among $ordinals >/dev/null
    ;;
  *) fail "unknown question $1" ;;
esac
