#!/bin/bash
# Restores into a folder beside the stopped primary's data, which it does not touch.
# shellcheck source=recover.sh
source /etc/backup/recover.sh

rm -rf "$PGDATA.staging" "$PGDATA.restored"
# What a failed or cancelled attempt has written must not fill the old data's disk.
# First the container's other processes must end, or they would go on writing.
trap 'kill -KILL -1 2>/dev/null || true; rm -rf "$PGDATA.staging"' EXIT
trap 'exit 1' TERM

stage() {
  recover "$PGDATA.staging"
  stop_server
  # From here on it is another history, which must not be archived over its source.
  archive_id "$(date +%s)" "$SRANDOM" >"$PGDATA.staging/archive-id"
  sync --file-system "$PGDATA.staging"
  mv "$PGDATA.staging" "$PGDATA.restored"
  printf 'BACKUP=%s\nREACHED=%s\n' "$BACKUP" "${REACHED:-the end of the backup}" >/dev/termination-log
}

# In the background, because bash runs a trap only between commands.
stage &
wait $!
