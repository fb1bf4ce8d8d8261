#!/usr/bin/env bash
# Starts a server. The membership lives on its disk, where ZooKeeper keeps it current; we seed it once.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

ordinal=${POD_NAME##*-}
config=$home/zoo.cfg
seed=$home/zoo.cfg.dynamic

# write FILE: from standard input, whole or not at all.
write() {
  cat >"$1.new"
  sync "$1.new"
  mv "$1.new" "$1"
}

first_membership() {
  local founder deadline=$((SECONDS + 120))
  until membership "$service"; do
    if ((ordinal < ${FOUNDERS:-0})); then
      # Without this file, a server with no data does not vote before it has copied the leader's.
      touch "$home/initialize"
      for ((founder = 0; founder < FOUNDERS; founder++)); do member_line "$founder" participant; done
      return
    fi
    ((SECONDS < deadline)) ||
      fail "this server's disk is empty, and there is no quorum to join. If most disks are lost, run the restore plan"
    sleep 2
  done
}

mkdir -p "$home"
echo $((ordinal + 1)) | write "$home/myid"

if [[ -f $config ]]; then
  members=$(sed -n 's/^dynamicConfigFile=//p' "$config")
  lines=$(grep '^server\.' "$members")
else
  members=$seed
  lines=$(first_membership)
  write "$seed" <<<"$lines"
fi

# ZooKeeper will not start unless it is listed. As an observer it cannot make a quorum with anyone.
if ! grep -q "^server\.$((ordinal + 1))=" <<<"$lines"; then
  members=$seed
  printf '%s\n' "$lines" "$(member_line "$ordinal" observer)" | write "$seed"
fi

tls=$(server_tls_settings)
printf '%s\n' "$(</etc/kplan/zoo.cfg)" "$tls" "dataDir=$home" "dynamicConfigFile=$members" | write "$config"

serve_in_ensemble "$config"
