#!/bin/bash
# The archive_command of every server. Standbys archive too, so what a dead primary had not archived is not missing.
# shellcheck source=archive.sh
source /etc/backup/archive.sh
path=$1
name=${path##*/}
compressed=/tmp/wal-$$.zst
trap 'rm -f "$compressed"' EXIT

# Recovery does not read a .partial or .backup file, the empty history of a timeline that was skipped, or a timeline
# from the segment where the next one began. Servers' copies of that segment differ.
is_needed() {
  local history timeline end size
  [[ $name != *.history || ! -s $path ]] || return 0
  [[ $name != *.* ]] || return 1
  history=$(find pg_wal/ -maxdepth 1 -name '*.history' -size +0 | sort | tail -n 1)
  [[ -n $history ]] || return 0
  size=$(stat -c %s "$path")
  while read -r timeline end _; do
    if [[ $timeline == $((16#${name:0:8})) ]]; then
      (((16#${name:8:8} << 32) + (16#${name:16:8} + 1) * size <= (16#${end%/*} << 32) + 16#${end#*/}))
      return
    fi
  done <"$history"
}

# Prints how many of the file's bytes are in use. A segment may end early, with a SWITCH record of 24 bytes.
used_bytes() {
  local size start end
  size=$(stat -c %s "$path")
  start=$({ pg_waldump --rmgr XLOG "$path" 2>/dev/null || (($? == 1)); } |
    sed -nE 's|^[^/]*/tot[^/]*/[^/]* lsn: [0-9A-F]+/([0-9A-F]+), prev [0-9A-F/]+, desc: SWITCH.*|\1|p') || return
  [[ -n $start ]] || { echo "$size" && return; }
  start=$((16#$start % size))
  # A page's header may lie within the record.
  end=$((start + (start % 8192 > 8192 - 24 ? 48 : 24)))
  echo $((end < size ? end : size))
}

# Prints the file as the primary has it. A standby may have older bytes where that has zeros.
content() {
  head -c "$used" "$path"
  head -c "$(($(stat -c %s "$path") - used))" /dev/zero
}

push() {
  local system folder used object stored
  system=$(pg_controldata . | sed -n 's/^Database system identifier: *//p')
  folder=$S3_ROOT/$(archive_of "$system" "$([[ ! -f archive-id ]] || cat archive-id)")/wal/$name
  used=$(used_bytes)
  object=$(content | sha256sum | cut -c 1-32).zst
  stored=$(s3_list "$folder" --timeout 15s)
  if [[ -z $stored ]]; then
    # Not through a pipe, which could store half a file under the name of a whole one.
    content | zstd --quiet --force -o "$compressed"
    s3 copyto --no-check-dest --timeout 15s "$compressed" "$folder/$object"
  elif [[ $stored != "$object" ]]; then
    fail "the archive has another $name, so a copy of this server writes to it too. Give one of them another S3_PREFIX"
  fi
}

is_needed || exit 0

# A store that is known to fail must not hold up a switchover. The file stays, and is archived later.
if [[ -f $ARCHIVE_ERROR ]] && grep -q '^stopping' postmaster.pid; then
  exit 1
fi

# PostgreSQL repeats the command itself. In an `if`, bash would ignore the errors of push.
set +e
(
  set -e
  S3_ATTEMPTS=1 push
) 2>/tmp/archive-log
code=$?
cat /tmp/archive-log >&2
if ((code != 0)); then
  tail -n 1 /tmp/archive-log | sed -E 's/^(error: |ERROR : Attempt .* and: )//' >"$ARCHIVE_ERROR"
  exit 1
fi
rm -f "$ARCHIVE_ERROR"
