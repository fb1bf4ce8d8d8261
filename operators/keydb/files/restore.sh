#!/bin/sh
#   restore.sh verify   checks that the backup exists and that this image can read it
#   restore.sh stage    puts it on the stopped first server's volume, beside the data
#   restore.sh commit   leaves that copy where start.sh picks it up
set -eu
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

file=/backups/${FROM:-}/${BACKUP:-}.rdb
case $1 in
  verify)
    if [ ! -f "$file" ]; then
      known=$(find "/backups/$FROM" -name '*.rdb' 2>/dev/null | sed 's|.*/||; s|\.rdb$||' | sort | paste -s -d ' ' -)
      fail "there is no backup named $BACKUP; there are: ${known:-none}"
    fi
    "$SERVER-check-rdb" "$file"
    echo "BYTES=$(wc -c <"$file")" >/dev/termination-log
    ;;
  stage)
    umask 007
    rm -rf /data/incoming /data/restored
    mkdir /data/incoming
    cp "$file" /data/incoming/dump.rdb
    sync /data/incoming/dump.rdb
    ;;
  commit)
    mv /data/incoming /data/restored
    sync /data
    ;;
esac
