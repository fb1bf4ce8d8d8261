# shellcheck shell=bash
# Turns a backup and its WAL into a running server that no client can reach and that archives nothing.
# shellcheck source=catalog.sh
source /etc/backup/catalog.sh

SERVER_LOG=/tmp/server.log

unpack_backup() {
  local folder=$1 name=$2 bytes=$3 free
  mkdir -m 700 "$folder"
  free=$(df --output=avail -B 1 "$folder" | tail -n 1)
  ((free > bytes)) || fail "the backup needs $(numfmt --to iec-i "$bytes"), but the disk has $(numfmt --to iec-i "$free") free. Raise DISK_SIZE"
  S3_ATTEMPTS=10 s3 cat "$S3_ROOT/$ARCHIVE/base/$name.tar.zst" | zstd --quiet --decompress | tar -x -C "$folder" ||
    fail "the backup $name is missing or damaged, or the store failed"
  pg_verifybackup --quiet --no-parse-wal "$folder" || fail "the backup $name does not match its checksums"
  rm "$folder/backup_manifest"
}

# The limits are low because the data remembers them, and a server that wants lower ones needs a restart.
start_server() {
  local folder=$1 timeline=$2 prepared target=()
  prepared=$(pg_controldata "$folder" | sed -n 's/^max_prepared_xacts setting: *//p')
  [[ -z $TIME ]] || target=(-c "recovery_target_time=$(date -u -d "$TIME" '+%F %T.%6N+00')")
  echo 'local all all trust' >/tmp/hba.conf
  touch "$folder/recovery.signal" /tmp/empty.conf
  postgres -D "$folder" -c config_file=/tmp/empty.conf -c hba_file=/tmp/hba.conf -c ident_file=/tmp/empty.conf \
    -c listen_addresses= -c unix_socket_directories=/tmp -c port=5432 -c ssl=off -c logging_collector=off \
    -c max_connections=20 -c max_wal_senders=0 -c max_worker_processes=0 -c shared_buffers=32MB \
    -c max_prepared_transactions=$((prepared > MAX_PREPARED ? prepared : MAX_PREPARED)) -c wal_log_hints=on -c autovacuum=off \
    -c max_logical_replication_workers=0 -c synchronous_standby_names= -c archive_mode=off -c hot_standby=off \
    -c lc_messages=C -c log_min_messages=warning -c 'restore_command=bash /etc/backup/fetch.sh %f %p' \
    -c "recovery_target_timeline=$timeline" -c recovery_target_action=promote "${target[@]}" &>"$SERVER_LOG" &
  server=$!
}

last_commit() {
  sed -n 's/.*last completed transaction was at log time //p' "$SERVER_LOG" | tail -n 1
}

explain_failure() {
  local cause
  if grep -q 'recovery ended before configured recovery target' "$SERVER_LOG"; then
    fail "the archive has no commit after $TIME: its last is at $(last_commit). Give an earlier TIME, or none for the latest moment"
  fi
  tail -n 8 "$SERVER_LOG" >&2
  cause=$(grep -E '^error: |FATAL: |PANIC: ' "$SERVER_LOG" | grep -v -m 1 'the database system is') || true
  fail "the recovery failed: ${cause#error: }"
}

# Recovers ARCHIVE up to TIME into a new folder, and points psql at the server. Sets BACKUP and REACHED.
recover() {
  local folder=$1 chosen bytes newest timeline
  chosen=$(choose_backup)
  read -r _ BACKUP _ _ bytes _ <<<"$chosen"
  unpack_backup "$folder" "$BACKUP" "$bytes"

  s3_list "$S3_ROOT/$ARCHIVE/wal" | tr -d / >/tmp/wal-files
  newest=$(grep -v '\.' /tmp/wal-files | tail -n 1) || fail "the archive $ARCHIVE has no WAL"
  timeline=$((16#${newest:0:8}))
  # The history of the backup's own timeline is not needed, and may be older than the archive.
  ! grep -qx "START TIMELINE: $timeline" "$folder/backup_label" || timeline=current

  export ARCHIVE PGHOST=/tmp PGPORT=5432 PGSSLMODE=disable
  start_server "$folder" "$timeline"
  until pg_isready --quiet; do
    kill -0 "$server" 2>/dev/null || explain_failure
    sleep 0.5
  done

  REACHED=$(last_commit)
  # PostgreSQL takes a missing file for the end of the archive.
  if [[ -z $TIME ]] && ! grep -qxF "$newest" /tmp/fetched-files; then
    fail "the archive lacks the WAL after $(sort /tmp/fetched-files | tail -n 1), though it goes on to $newest. Only a TIME before ${REACHED:-that gap} can be restored"
  fi
}

stop_server() {
  kill -INT "$server"
  wait "$server" || explain_failure
}
