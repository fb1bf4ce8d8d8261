#!/bin/bash
# The restore_command. Exit code 1 tells PostgreSQL that the archive ends here, so any error must exit above 125.
# shellcheck source=archive.sh
source /etc/backup/archive.sh
name=$1
target=$2
trap '[[ -n ${missing:-} ]] || exit 200' EXIT

rm -rf /tmp/fetched
# The list was made when the recovery began. A live archive may have grown since.
grep -qxF "$name" /tmp/wal-files || { missing=true && exit 1; }
S3_ATTEMPTS=10 s3 copy "$S3_ROOT/$ARCHIVE/wal/$name" /tmp/fetched
copies=(/tmp/fetched/*.zst)
[[ -f ${copies[0]} ]] || fail "$name has gone from the archive"
((${#copies[@]} == 1)) || fail "the archive has ${#copies[@]} different copies of $name"
zstd --quiet --decompress --stdout "${copies[0]}" >"$target" || fail "$name is damaged in the archive"
[[ ${copies[0]} == */$(sha256sum <"$target" | cut -c 1-32).zst ]] || fail "$name is damaged in the archive"
echo "$name" >>/tmp/fetched-files
trap - EXIT
