#!/usr/bin/env bash
# Saves one consistent snapshot. A running server's snapshots are fuzzy and old, and mean nothing without its logs,
# so both are copied and replayed by a private server, which proves that they load and writes the result.
# shellcheck source-path=SCRIPTDIR source=backups.sh
source /etc/kplan/backups.sh

begin_backup "$NAME"

# What the leader has committed by now must be in the backup.
committed() {
  local ordinals ordinal
  ordinals=$(voters "$(host_of 0)") || fail "$INSTANCE-0 is not serving requests"
  for ordinal in $ordinals; do
    if [[ $(status "$(host_of "$ordinal")" Mode) == leader ]]; then
      status "$(host_of "$ordinal")" Zxid && return
    fi
  done
  fail "no server leads"
}
wanted=$(committed)

# Snapshots first: the logs must reach past the end of the newest.
copy_files() {
  rm -rf "$scratch"
  mkdir -p "$scratch/version-2"
  cp "$home"/version-2/snapshot.* "$scratch/version-2/" || return 1
  local log
  for log in "$home"/version-2/log.*; do cp --sparse=always "$log" "$scratch/version-2/" || return 1; done
  # Some file systems count time in whole seconds.
  touch "$scratch/copied" && sleep 1
}

# Sets snapshot and zxid to what the private server wrote. Among the copies, the last may be half written.
find_result() {
  for snapshot in "$scratch"/version-2/snapshot.*; do
    if [[ $snapshot -nt $scratch/copied ]]; then zxid=$((0x${snapshot##*.})) && return; fi
  done
  return 1
}

# The server may purge a file under the copy, or lag behind the leader. A zxid that ends in 0 names no transaction.
trap 'rm -rf "$scratch"' EXIT
for attempt in 1 2 3 4; do
  if copy_files && load "$scratch" && find_result && ((zxid >= wanted || (wanted & 0xffffffff) == 0)); then break; fi
  ((attempt < 4)) || fail "could not get a copy of the files of $INSTANCE-0 that loads and reaches zxid $wanted"
  sleep 5
done

printf -v hex %x "$zxid"
save_backup "$snapshot" "ZXID=0x$hex ZNODES=$znodes"
echo "Saved $znodes znodes, up to zxid 0x$hex, as $ARCHIVE/$NAME"
report "ARCHIVE=$ARCHIVE" "NAME=$NAME" "ZXID=0x$hex" "ZNODES=$znodes" "SUMMARY=$znodes znodes, up to zxid 0x$hex"
