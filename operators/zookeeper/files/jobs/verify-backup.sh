#!/usr/bin/env bash
# Fetches a backup and loads it in a private server. A restore does this too, before it stops anything.
# shellcheck source-path=SCRIPTDIR source=backups.sh
source /etc/kplan/backups.sh

fetch_into /tmp/data
load /tmp/data || fail "ZooKeeper cannot load the backup $NAME"
printf -v hex 0x%x "$zxid"
report "ARCHIVE=$ARCHIVE" "NAME=$NAME" "ZNODES=$znodes" "ZXID=$hex" "SUMMARY=$znodes znodes, up to zxid $hex"
