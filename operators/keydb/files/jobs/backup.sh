#!/bin/sh
# Works on the backup BACKUP of FROM. STORE is the script that keeps backups: claim.sh, or bucket.sh, which needs bash.
#   backup.sh save     streams a snapshot from the server SOURCE
#   backup.sh list
#   backup.sh check    checks that the backup exists and that this image can read it
#   backup.sh verify   also loads it into a throw-away server
#   backup.sh stage    puts it on the stopped first server's volume, beside the data
set -eu
: "${FROM?}" "${BACKUP?}"
INSTANCE=$NAME
# The claim's functions name the backup's own file instead, so that it need not be copied.
FILE=/tmp/backup.rdb
# shellcheck source=../server/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=claim.sh
. "$STORE"

# Sets keys.
check_file() {
  report=$("$SERVER-check-rdb" "$FILE" 2>&1) || fail "$report
$SERVER cannot read the backup $NAME"
  keys=$(echo "$report" | sed -n 's/^\[info\] \([0-9]*\) keys read$/\1/p')
}

# Sets keys to the number of those that have not expired.
load_file() {
  mkdir -p /data/db
  ln -s "$FILE" /data/db/dump.rdb
  { cat /etc/kplan/server.conf && printf '\n%s' 'bind 127.0.0.1' 'appendonly no' 'save ""'; } >/tmp/trial.conf
  "$SERVER-server" /tmp/trial.conf >/tmp/server.log 2>&1 &
  server=$!
  trap 'kill -KILL "$server" 2>/dev/null || true' EXIT
  TLS=''
  until [ "$(cli '' PING)" = PONG ]; do
    kill -0 "$server" 2>/dev/null || fail "$(tail -n 8 /tmp/server.log)
a server with this image and this memory limit cannot load the backup $NAME"
    sleep 0.2
  done
  databases=$(cli '' INFO keyspace)
  keys=0
  for count in $(echo "$databases" | sed -n 's/^db[0-9]*:keys=\([0-9]*\).*/\1/p'); do keys=$((keys + count)); done
}

umask 007
case $1 in
  save)
    begin_backup "$BACKUP"
    rm -f "$FILE"
    (PATIENCE=86400 && admin "$SOURCE" --rdb "$FILE")
    check_file
    save_backup "$FILE" "$keys keys"
    printf '%s\n' "ARCHIVE=$ARCHIVE" "NAME=$NAME" "BYTES=$BYTES" "SUMMARY=$BYTES bytes" >/dev/termination-log
    ;;
  list)
    list_backups "$FROM"
    echo "BACKUPS=$BACKUPS" >/dev/termination-log
    ;;
  check | verify)
    choose_backup "$FROM" "$BACKUP"
    fetch_backup "$FILE"
    check_file
    [ "$1" = check ] || load_file
    printf '%s\n' "ARCHIVE=$ARCHIVE" "NAME=$NAME" "SUMMARY=$keys keys of $ARCHIVE" >/dev/termination-log
    ;;
  stage)
    choose_backup "$FROM" "$BACKUP"
    rm -rf /data/incoming /data/restored
    mkdir /data/incoming
    fetch_backup /data/incoming/dump.rdb
    # This copy is what the server will load, and the old data is still there to go back to.
    FILE=/data/incoming/dump.rdb
    check_file
    sync "$FILE"
    ;;
esac
