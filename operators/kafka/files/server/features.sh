#!/bin/bash
# features.sh show: prints the cluster's metadata version, this image's, and the feature levels that finalising raises.
# features.sh raise NAME=LEVEL,...: raises them.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

if [[ $1 == raise ]]; then
  IFS=, read -ra levels <<<"$2"
  admin features upgrade "${levels[@]/#/--feature=}"
  exit 0
fi

admin features describe
mv "$work/out" "$work/finalized"
admin features version-mapping
# Raising kraft.version would turn the fixed quorum into a dynamic one, in which a replaced disk loses its vote.
awk 'FILENAME ~ /finalized$/ {
    for (i = 1; i < NF; i++) if ($i == "FinalizedVersionLevel:") finalized[$2] = $(i + 1)
    next
  }
  split($1, feature, "=") != 2 || feature[1] == "kraft.version" { next }
  feature[1] == "metadata.version" {
    target = substr($2, 2, length($2) - 2)
    if (target != finalized[feature[1]]) levels = levels "," $1
    next
  }
  feature[2] + 0 > finalized[feature[1]] + 0 { levels = levels "," $1 }
  END {
    if (target == "" || finalized["metadata.version"] == "") { print "kafka-features.sh gave no metadata.version"; exit 1 }
    print "CURRENT=" finalized["metadata.version"] "\nTARGET=" target "\nLEVELS=" substr(levels, 2)
  }' "$work/finalized" "$work/out"
