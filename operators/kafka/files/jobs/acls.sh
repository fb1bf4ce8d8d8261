#!/bin/bash
# acls.sh AUTHORIZER [GRANTS]: makes Kafka's ACLs those in GRANTS, which is given while ACLS is set. AUTHORIZER says
# what the servers do on a resource that has no ACL. Changing that would take a restart, so ACLs make up for it:
#   allows  with GRANTS, the internal user has an ACL on every resource, which denies all that is not granted
#   denies  without GRANTS, everyone has an ACL on every resource
#   other   the authorizer is the user's own, and is left alone without GRANTS
# A row is: permission, principal, host, pattern type, resource type, name and operation, with tabs between them.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"
authorizer=$1
cd "$work"

everything_for() {
  printf '%s All %s\n' 'topics *' "$1" 'groups *' "$1" 'transactionalIds *' "$1" 'delegationTokens *' "$1" 'users *' "$1" \
    'cluster kafka-cluster' "$1" | awk -f "$scripts/acls-wanted.awk" | sort
}

read_acls() {
  admin acls --list
  awk -f "$scripts/acls-listed.awk" out >has || not_yet "kafka-acls.sh --list gave an answer in an unknown form"
  sort -uo has has
}

# without FILE OTHER: prints the rows of FILE that OTHER lacks.
without() {
  awk 'FILENAME == ARGV[1] { known[$0]; next } !($0 in known)' "$2" "$1"
}

# change add | remove, with the rows on standard input
change() {
  local options
  awk -f "$scripts/acls-calls.awk" >calls
  while IFS=$'\t' read -ra options; do
    admin acls "--$1" --force "${options[@]}" </dev/null
  done <calls
}

[[ $# == 2 || $authorizer != other ]] || exit 0
everything_for "$internal_user" >closed
everything_for '*' >open
read_acls

if [[ $# == 2 ]]; then
  awk -f "$scripts/acls-wanted.awk" <<<"$2" | sort -u - closed >wants
elif [[ -z $(without closed has) ]]; then
  : >wants
else
  # ACLS has not been in use, so any ACLs were made by hand.
  cp has wants
fi
[[ $# == 2 || $authorizer != denies ]] || sort -uo wants wants open

# The first ACL on a resource, and the last, would shut out the clients whose own are not there at that moment.
if [[ $authorizer == allows && (! -s has || ! -s wants) ]] && ! cmp -s has wants; then
  change add <open
  sort -uo has has open
fi

for _ in 1 2 3 4 5; do
  if cmp -s has wants; then
    echo "ACLs in force: $(without wants closed | wc -l)"
    exit 0
  fi
  without wants has | change add
  without has wants >surplus
  without surplus open | change remove
  without surplus <(without surplus open) | change remove
  # A broker hears of a change a moment later.
  read_acls
done
not_yet "Kafka's ACLs still differ from ACLS: $({ without has wants && without wants has; } | sed 3q | tr '\t\n' ' ;')"
