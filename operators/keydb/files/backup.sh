#!/bin/sh
# Streams a snapshot from the first server into /backups/BACKUP.rdb.
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

name=${BACKUP:-auto-$(date -u +%Y%m%d-%H%M%S)}
mkdir -p "/backups/$NAME"
cd "/backups/$NAME"
[ ! -e "$name.rdb" ] || fail "there is a backup named $name already"

# A file gets its name only once it is whole and checked.
rm -f .partial
umask 007
REDISCLI_AUTH=$INTERNAL_PASSWORD "$SERVER-cli" --user kplan -h "$(host_of 0)" --rdb .partial
"$SERVER-check-rdb" .partial
mv .partial "$name.rdb"
sync .

if [ "$KEEP" -gt 0 ]; then
  printf '%s\n' auto-????????-??????.rdb | sort -r | tail -n "+$((KEEP + 1))" | while read -r old; do rm "$old"; done
fi
printf 'NAME=%s\nBYTES=%s\n' "$name" "$(wc -c <"$name.rdb")" >/dev/termination-log
