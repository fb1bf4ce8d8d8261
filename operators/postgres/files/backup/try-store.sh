#!/bin/bash
# Writes, lists and deletes a file, as the servers and the backups will.
# shellcheck source=archive.sh
source /etc/backup/archive.sh

folder=$S3_ROOT/$ARCHIVE_HOME
# A failed listing has the store's own reason, where other requests have only a status code.
s3_list "$folder/" >/dev/null
echo trial | s3 rcat "$folder/trial"
[[ $(s3 cat "$folder/trial") == trial ]] || fail 'the store does not return what was written to it'
s3 deletefile "$folder/trial"
