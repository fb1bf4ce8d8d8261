# shellcheck shell=bash disable=SC2034,SC2153
# What the Jobs that handle backups share. A backup is one snapshot, and its note is: ZXID=0x... ZNODES=...
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source /etc/kplan/common.sh

if [[ -n ${S3_ROOT:-} ]]; then
  # shellcheck source=../../../common/bucket/files/bucket.sh
  source /etc/bucket/bucket.sh
  scratch=/tmp/unfinished
else
  # shellcheck source=claim.sh
  source /etc/kplan/claim.sh
fi

# fetch_into FOLDER: makes it a data folder with the backup that FROM and NAME choose, and sets zxid.
fetch_into() {
  choose_backup "$FROM" "$NAME"
  [[ $NOTE =~ ^ZXID=0x([0-9a-f]+)\  ]] || fail "the backup $NAME is damaged: it names no zxid"
  local hex=${BASH_REMATCH[1]}
  zxid=$((0x$hex))
  rm -rf "$1"
  mkdir -p "$1/version-2"
  fetch_backup "$1/version-2/snapshot.$hex"
}

# load FOLDER: has a private server load the data folder, and sets znodes. The server writes a snapshot before it serves.
load() {
  printf '%s\n' "dataDir=$1" clientPort=2181 clientPortAddress=127.0.0.1 admin.enableServer=false >/tmp/zoo.cfg
  serve -Dzookeeper.db.autocreate=false org.apache.zookeeper.server.ZooKeeperServerMain /tmp/zoo.cfg &
  local server=$!
  until znodes=$(status 127.0.0.1 'Node count'); do
    kill -0 "$server" 2>/dev/null || return 1
    sleep 0.3
  done
  kill "$server"
  wait "$server" || true
}
