#!/bin/bash
# users.sh set: gives each user in the mounted Secret its password, and ends the logins of those that have left it.
# users.sh remove NAME: takes a login away.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

# Kafka keeps no note with a login, so this unusual count tells the package's users from those made by hand.
iterations=8191

remove() {
  try_admin configs --entity-type users --entity-name "$1" --alter --delete-config SCRAM-SHA-512 ||
    grep -q 'does not exist' "$work/out" "$work/err" || tool_failed configs
}

if [[ $1 == remove ]]; then
  remove "$2"
  exit 0
fi

shopt -s nullglob
files=(/etc/kplan/users/*)
((${#files[@]} > 0)) || refuse "USERS_SECRET has no keys, so nobody could log in."
for file in "${files[@]}"; do
  [[ ${file##*/} != @("$internal_user"|"$check_user") ]] || refuse "The user name ${file##*/} is reserved."
  [[ $(<"$file") =~ ^[[:print:]]+$ ]] || refuse "The password of ${file##*/} must be one line of printable ASCII."
done

for file in "${files[@]}"; do
  set_password "${file##*/}" "$iterations" <"$file"
  echo "${file##*/}: password set"
done

admin configs --entity-type users --describe
mapfile -t known < <(sed -n "s/^SCRAM credential configs for user-principal '\(.*\)' are .*SCRAM-SHA-512=iterations=$iterations\(,.*\)\{0,1\}$/\1/p" "$work/out")
for user in "${known[@]}"; do
  [[ ! -e /etc/kplan/users/$user ]] || continue
  remove "$user"
  echo "$user: removed"
done
