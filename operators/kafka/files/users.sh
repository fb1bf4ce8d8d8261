#!/bin/bash
# users.sh set: gives each user in the mounted Secret its password.   users.sh remove NAME: takes a login away.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

if [[ $1 == remove ]]; then
  try_admin configs --entity-type users --entity-name "$2" --alter --delete-config SCRAM-SHA-512 ||
    grep -q 'does not exist' "$work/out" "$work/err" || tool_failed configs
  exit 0
fi

shopt -s nullglob
files=(/etc/kplan/users/*)
((${#files[@]} > 0)) || refuse "USERS_SECRET has no keys, so nobody could log in."
for file in "${files[@]}"; do
  [[ ${file##*/} != "$internal_user" ]] || refuse "The user name $internal_user is reserved."
  [[ $(<"$file") =~ ^[[:print:]]+$ ]] || refuse "The password of ${file##*/} must be one line of printable ASCII."
done

for file in "${files[@]}"; do
  # Through a file, which keeps the password out of the process list.
  as_properties <<<"SCRAM-SHA-512=iterations=8192,password=$(<"$file")" >"$work/user.properties"
  admin configs --entity-type users --entity-name "${file##*/}" --alter --add-config-file "$work/user.properties"
  echo "${file##*/}: password set"
done
