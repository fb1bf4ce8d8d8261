#!/bin/bash
# Restores the latest backup on a disk of its own, and reads every table and index of it.
# shellcheck source=recover.sh
source /etc/backup/recover.sh

wait_for_primary
ARCHIVE=$(live_archive)
TIME=''
flush_wal

recover "$PGDATA"
tables=$(count_objects tables)
pg_amcheck --all --install-missing >&2 || fail "the backup $BACKUP was restored, but pg_amcheck finds it damaged"
stop_server
printf 'ARCHIVE=%s\nBACKUP=%s\nREACHED=%s\nTABLES=%s\n' "$ARCHIVE" "$BACKUP" "${REACHED:-the end of the backup}" "$tables" >/dev/termination-log
