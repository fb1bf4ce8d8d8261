#!/bin/bash
# Decides what a restore will read, and finds out whether it would overwrite anything. The servers still run.
# shellcheck source=catalog.sh
source /etc/backup/catalog.sh

own=$LAST_ARCHIVE
empty=false
archived=false
if live=$(live_archive); then
  own=$live
  [[ $(count_objects all) != 0 ]] || empty=true
  # A restore may be the answer to a server that cannot commit or archive.
  if timeout 60 bash -c 'source /etc/backup/archive.sh; flush_wal'; then archived=true; fi
fi

if [[ -n $FROM ]]; then
  archive_from
elif [[ -n $own && $empty == false ]]; then
  ARCHIVE=$own
else
  # A new Instance has a backup of its own empty databases, which is hardly the one that is meant.
  ARCHIVE=$(backups_in | archives_of)
  [[ -n $ARCHIVE ]] || fail "there is no backup in ${S3_ROOT#:s3:}"
  [[ $ARCHIVE != *,* ]] || fail "FROM must say which archive to restore. The plan list-backups describes them: $ARCHIVE"
  [[ $ARCHIVE == "$own" ]] || fail "FROM must say which archive to restore. The only one is $ARCHIVE"
fi

chosen=$(choose_backup)
read -r _ backup _ <<<"$chosen"
printf '{"ARCHIVE": "%s", "BACKUP": "%s", "EMPTY": %s, "ALL_ARCHIVED": %s}' "$ARCHIVE" "$backup" "$empty" "$archived" >/dev/termination-log
