#!/bin/bash
# Starts a throwaway server with the new image, settings and certificates, before any real server gets them.
# shellcheck source=server/common.sh
source /etc/kplan/common.sh

major=$(postgres -V | grep -oE '[0-9]+' | head -1)
[[ $major == "${DATA_MAJOR:-$major}" ]] ||
  fail "Error: the image has PostgreSQL $major, but the data is of $DATA_MAJOR. A major version has another format on disk," \
    "and cannot replicate from the old one. Install a new Instance, and move the data with pg_dump or logical replication"
((major >= 17)) || fail "Error: the image has PostgreSQL $major, and this package needs 17 or newer"

refuse() {
  cat /tmp/log >&2
  fail "Error: PostgreSQL refuses the settings: $(grep -E 'FATAL|LOG: +(unrecognized|invalid|syntax|.* is outside)' /tmp/log | head -1)"
}

install_mounted_files || exit
name_own_uid
echo 'archive_mode = off' > "$CONFIG/role.conf"
create_data --no-sync 2> /tmp/log || refuse
pg_ctl start --silent --timeout 300 --log /tmp/log -o "-c config_file=$CONFIG/main.conf" || refuse

# This logs in as the servers do to each other, so it also tries the certificates and pg_hba.conf.
for replication in false true; do
  psql -XAtq -d "$(conninfo "$POD") hostaddr=127.0.0.1 connect_timeout=60 replication=$replication" \
    -c 'SHOW port' > /dev/null || exit
done
for name in max_wal_senders max_replication_slots; do
  (($(sql "SHOW $name") > REPLICAS + 1)) || fail "Error: $name must be more than $((REPLICAS + 1)), for the standbys and a backup"
done
pg_ctl stop --silent --mode immediate
