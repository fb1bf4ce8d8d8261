#!/bin/bash
# Streams a base backup of the primary to the archive, and then drops what BACKUPS_KEPT no longer covers.
# shellcheck source=catalog.sh
source /etc/backup/catalog.sh

wait_for_primary
archive=$(live_archive)
folder=$S3_ROOT/$archive

take_backup() {
  local first_wal last_wal bytes major finished
  # A backup is of no use without its WAL, and pg_basebackup would wait for that for ever.
  flush_wal
  first_wal=$(sql -c 'select pg_walfile_name(pg_current_wal_lsn() - 1)')
  bytes=$(sql -c 'select sum(pg_database_size(oid)) from pg_database')
  major=$(sql -c "select current_setting('server_version_num')::int / 10000")
  name=$(sql -c "select to_char(now() at time zone 'UTC', 'YYYYMMDD-HH24MISS')")
  # An upload has at most 10,000 parts.
  pg_basebackup --pgdata - --format tar --wal-method none --checkpoint fast --label "$name" |
    zstd --quiet |
    S3_ATTEMPTS=10 s3 rcat --s3-chunk-size "$((bytes / 9000 / 1024 + 5120))Ki" --s3-upload-concurrency 2 "$folder/base/$name.tar.zst"
  finished=$(sql -c "select to_char(now() at time zone 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"')")
  flush_wal
  # After a failover that commit was another server's, and the backup may hold what the new primary never had.
  last_wal=$(sql -c 'select pg_walfile_name(pg_current_wal_lsn())')
  [[ ${last_wal:0:8} == "${first_wal:0:8}" ]] || fail 'the primary changed during the backup. Run it again'
  echo "$archive $name $finished $first_wal $bytes $major" | s3 rcat "$folder/base/$name.info"
  printf 'ARCHIVE=%s\nNAME=%s\nSIZE=%s\n' "$archive" "$name" "$(numfmt --to iec-i --suffix B "$bytes")" >/dev/termination-log
}

delete_files() {
  [[ -z $2 ]] || s3 delete "$1" --files-from-raw - --no-traverse <<<"$2"
}

# A backup stops being listed before it loses anything, so this may be cut off at any point.
drop_old_backups() {
  local kept oldest_wal unwanted
  kept=$(backups_in "$archive" | tail -n "$BACKUPS_KEPT")
  grep -q " $name " <<<"$kept" || fail "the backup $name is not among the newest in the bucket, so nothing was dropped"
  unwanted=$(s3_list "$folder/base" | awk -F . -v kept="$(cut -d ' ' -f 2 <<<"$kept" | paste -s)" '!index(kept, $1)')
  delete_files "$folder/base" "$(grep '\.info$' <<<"$unwanted")"
  delete_files "$folder/base" "$(grep -v '\.info$' <<<"$unwanted")"

  # By position, whatever the timeline. History files always stay.
  oldest_wal=$(awk '{ print substr($4, 9) }' <<<"$kept" | sort | sed -n 1p)
  unwanted=$(s3_list "$folder/wal" --recursive --files-only | awk -F / -v oldest="$oldest_wal" 'length($1) == 24 && substr($1, 9) < oldest ""')
  delete_files "$folder/wal" "$unwanted"
}

take_backup
((BACKUPS_KEPT == 0)) || drop_old_backups
