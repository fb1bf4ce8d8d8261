#!/bin/sh
# Changes which client passwords the first COUNT servers accept. The password is on standard input.
#   password.sh check COUNT   prints whether all accept this one alone
#   password.sh add COUNT     accepts this one too
#   password.sh only COUNT    accepts no other
#   password.sh arrived       checks that this pod's mount of the clients' Secret has it
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

password=$(cat)
[ -n "$password" ] || fail "no password was given"
if [ "$1" = arrived ]; then
  [ "$(cat /etc/kplan-client/password)" = "$password" ] || fail "the mounted Secret does not have the new password yet"
  exit 0
fi
hash=$(digest "$password")

settled=true
for host in $(hosts "$2"); do
  case $1 in
    check)
      user=$(admin "$host" ACL GETUSER default) || true
      accepted=$(echo "$user" | grep -x '[0-9a-f]\{64\}') || fail "$host does not list its passwords: $user"
      [ "$accepted" = "$hash" ] || settled=false
      ;;
    # Through standard input, so that not even the hash shows among the arguments.
    add) printf '#%s' "$hash" | expect OK admin "$host" -x ACL SETUSER default ;;
    only) printf '#%s' "$hash" | expect OK admin "$host" -x ACL SETUSER default resetpass ;;
  esac
done
[ "$1" != check ] || echo "SETTLED=$settled"
