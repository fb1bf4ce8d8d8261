#!/bin/bash
# users.sh ARGUMENT...: ends the logins of those who have left the mounted Secret, runs acls.sh with the arguments,
# and sets the passwords. In that order, a bad entry cannot keep a removed user in, and no user can log in before its ACLs hold.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"

# Kafka keeps no note with a login, so this unusual count tells the package's users from those made by hand.
iterations=8191

remove_former_users() {
  local known user
  admin configs --entity-type users --describe
  mapfile -t known < <(sed -n "s/^SCRAM credential configs for user-principal '\(.*\)' are .*SCRAM-SHA-512=iterations=$iterations\(,.*\)\{0,1\}$/\1/p" "$work/out")
  for user in "${known[@]}"; do
    [[ -e /etc/kplan/users/$user ]] || bash "$scripts/remove-user.sh" "$user"
  done
}

set_passwords() {
  local file files
  shopt -s nullglob
  files=(/etc/kplan/users/*)
  ((${#files[@]} > 0)) || refuse "USERS_SECRET has no keys, so nobody can log in."
  for file in "${files[@]}"; do
    [[ ${file##*/} != @("$internal_user"|"$check_user") ]] || refuse "The user name ${file##*/} is reserved."
    [[ $(<"$file") =~ ^[[:print:]]+$ ]] || refuse "The password of ${file##*/} must be one line of printable ASCII."
  done
  for file in "${files[@]}"; do
    set_password "${file##*/}" "$iterations" <"$file"
    echo "${file##*/}: password set"
  done
}

[[ $AUTHENTICATION != scram-sha-512 ]] || remove_former_users
bash "$scripts/acls.sh" "$@"
[[ $AUTHENTICATION != scram-sha-512 ]] || set_passwords
