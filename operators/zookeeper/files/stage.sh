#!/usr/bin/env bash
# Prepares an ensemble of one with the backup's data, beside server 0's own. No server is running.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

rm -rf "$staged"
mkdir -p "$staged/version-2"
cp "$BACKUP"/{snapshot.*,summary} "$staged/version-2/"
(cd "$staged/version-2" && sha256sum --check "$BACKUP/SHA256SUMS" && rm summary)

# Servers turn away a client that has seen a later zxid than theirs, so go on in a later epoch than any before.
epoch=$(($(sed -n 's/^ZXID=//p' "$BACKUP/summary") >> 32))
for file in /data/*/version-2/acceptedEpoch; do
  if (($(<"$file") > epoch)); then epoch=$(<"$file"); fi
done
printf %d $((epoch + 1000)) | tee "$staged/version-2/acceptedEpoch" >"$staged/version-2/currentEpoch"

member_line 0 participant >"$staged/zoo.cfg.dynamic"
echo "dynamicConfigFile=$home/zoo.cfg.dynamic" >"$staged/zoo.cfg"
sync "$staged"/version-2/* "$staged"/zoo.cfg*

report "$(<"$BACKUP/summary")"
