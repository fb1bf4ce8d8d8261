#!/usr/bin/env bash
# Saves one consistent snapshot. A running server's snapshots are fuzzy and old, and mean nothing without its logs,
# so both are copied and replayed by a private server, which proves that they load and writes the result.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

name=${NAME:-auto-$(date -u +%Y%m%d-%H%M%S)}
folder=/backups/$INSTANCE
work=$folder/.unfinished
[[ ! -e $folder/$name ]] || fail "there is a backup $name already; choose another NAME"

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
  rm -rf "$work"
  mkdir -p "$work/version-2" "$work/result"
  cp "$home"/version-2/snapshot.* "$work/version-2/" || return 1
  local log
  for log in "$home"/version-2/log.*; do cp --sparse=always "$log" "$work/version-2/" || return 1; done
  # Some file systems count time in whole seconds.
  touch "$work/copied" && sleep 1
}

# Sets zxid and znodes.
replay() {
  printf '%s\n' "dataDir=$work" clientPort=2181 clientPortAddress=127.0.0.1 admin.enableServer=false >/tmp/zoo.cfg
  serve -Dzookeeper.db.autocreate=false org.apache.zookeeper.server.ZooKeeperServerMain /tmp/zoo.cfg &
  local server=$! snapshot
  until znodes=$(status 127.0.0.1 'Node count'); do
    kill -0 "$server" 2>/dev/null || return 1
    sleep 1
  done
  kill "$server"
  wait "$server" || true
  # It wrote one before it began to serve. Among the copies, the last may be half written.
  for snapshot in "$work"/version-2/snapshot.*; do
    if [[ $snapshot -nt $work/copied ]]; then zxid=$((0x${snapshot##*.})) && return; fi
  done
  return 1
}

# The server may purge a file under the copy, or lag behind the leader. A zxid that ends in 0 names no transaction.
trap 'rm -rf "$work"' EXIT
for attempt in 1 2 3 4; do
  if copy_files && replay && ((zxid >= wanted || (wanted & 0xffffffff) == 0)); then break; fi
  ((attempt < 4)) || fail "could not get a copy of the files of $INSTANCE-0 that loads and reaches zxid $wanted"
  sleep 5
done

printf -v hex %x "$zxid"
mv "$work/version-2/snapshot.$hex" "$work/result/"
printf '%s\n' "ZXID=0x$hex" "ZNODES=$znodes" >"$work/result/summary"
(cd "$work/result" && sha256sum "snapshot.$hex" summary >SHA256SUMS && sync ./*)
mv -T "$work/result" "$folder/$name"
sync "$folder"

unnamed=("$folder"/auto-????????-??????)
if ((BACKUPS_KEPT > 0 && ${#unnamed[@]} > BACKUPS_KEPT)); then
  rm -rv "${unnamed[@]:0:${#unnamed[@]}-BACKUPS_KEPT}"
fi

echo "Saved $znodes znodes, up to zxid 0x$hex, as $folder/$name"
report "NAME=$name" "$(<"$folder/$name/summary")"
