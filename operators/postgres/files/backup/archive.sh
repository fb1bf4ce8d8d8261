# shellcheck shell=bash
# What servers and Jobs both know about an archive, which is the folder of one history of the data:
#
#   NAMESPACE/INSTANCE/ID/base/NAME.tar.zst       a base backup
#                         base/NAME.info          one line about it. It is written last, so it marks a whole backup
#                         wal/FILE/CHECKSUM.zst   a WAL file. With the checksum as its name, no writer can replace another's
set -euo pipefail
export LC_ALL=C PGCONNECT_TIMEOUT=30
# A database's owner can set these for it. With its search_path, its functions would run as the superuser.
export PGOPTIONS='-c search_path=pg_catalog -c statement_timeout=0 -c default_transaction_read_only=off'
# shellcheck source=s3.sh
source /etc/backup/s3.sh

# It exists in a server's container while the last attempt to archive has failed, and holds the cause.
ARCHIVE_ERROR=/tmp/archive-error

fail() {
  echo "error: $*" >&2
  exit 1
}

sql() {
  psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 --set VERBOSITY=terse "$@"
}

# Makes an ID that sorts by age, from a time in seconds and a number that tells equal times apart.
archive_id() {
  printf '%s-%08x\n' "$(date -u -d "@$1" +%Y%m%d-%H%M%S)" "$2"
}

# Names the archive of some data, given its system identifier and the text of its file archive-id.
# Restored data has that file. Standbys copy both, so the name lasts through failovers and a reinstall.
archive_of() {
  echo "$ARCHIVE_HOME/${2:-$(archive_id $(($1 >> 32 & 0xffffffff)) $(($1 & 0xffffffff)))}"
}

# Prints the archive that the primary writes to.
live_archive() {
  local answer
  answer=$(sql -c "select system_identifier, pg_read_file('archive-id', true) from pg_control_system()") || return
  archive_of "${answer%|*}" "${answer#*|}"
}

# Returns once all that is committed is in the archive. It commits too, because a recovery
# knows that it has reached a time only from a later commit.
flush_wal() {
  local segment failures left error live stored
  failures=$(sql -c 'select failed_count from pg_stat_archiver')
  sql -c "select pg_logical_emit_message(true, 'kplan', '')" >/dev/null
  segment=$(sql -c 'select pg_walfile_name(pg_switch_wal() - 1)')
  while true; do
    left=$(sql -c "select count(*) from pg_ls_archive_statusdir() where name like '%.ready' and name <= '$segment.ready'")
    ((left > 0)) || break
    error=$(sql -c "select pg_read_file('$ARCHIVE_ERROR', true) from pg_stat_archiver where failed_count >= $failures + 2")
    [[ -z $error ]] || fail "WAL is not being archived: $error"
    sleep 0.5
  done
  # After an update that failed, the servers may archive to another store than this one, or to none.
  live=$(live_archive)
  stored=$(s3_list "$S3_ROOT/$live/wal/$segment")
  [[ -n $stored ]] || fail "the servers do not archive to ${S3_ROOT#:s3:}. Finish the update that set it"
}
