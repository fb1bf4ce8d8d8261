#!/usr/bin/env bash
# Prepares an ensemble of one with the backup's data, beside server 0's own. No server is running.
# shellcheck source-path=SCRIPTDIR source=backups.sh
source /etc/kplan/backups.sh

fetch_into "$staged"

# Servers turn away a client that has seen a later zxid than theirs, so go on in a later epoch than any before.
epoch=$((zxid >> 32))
for file in /data/*/version-2/acceptedEpoch; do
  if (($(<"$file") > epoch)); then epoch=$(<"$file"); fi
done
printf %d $((epoch + 1000)) | tee "$staged/version-2/acceptedEpoch" >"$staged/version-2/currentEpoch"

member_line 0 participant >"$staged/zoo.cfg.dynamic"
echo "dynamicConfigFile=$home/zoo.cfg.dynamic" >"$staged/zoo.cfg"
sync "$staged"/version-2/* "$staged"/zoo.cfg*
