#!/bin/bash
# Prints the backups in the bucket. A run shows only the end of a log, so a line for each archive comes last.
# shellcheck source=catalog.sh
source /etc/backup/catalog.sh

backups=$(backups_in "$FROM")
own=$(live_archive 2>/dev/null) || own=$LAST_ARCHIVE
if [[ -n $backups ]]; then
  numfmt --field 5 --to iec-i --suffix B <<<"$backups" |
    awk -v own="$own" '
      { print $1 "  backup " $2 "  " $5 "  PostgreSQL " $6 }
      !count[$1]++ { order[++archives] = $1; first[$1] = $3 }
      END {
        for (n = 1; n <= archives; n++) {
          each = order[n]
          print "FROM=" each "  backups: " count[each] "  earliest TIME: " first[each] (each == own ? "  (in use)" : "")
        }
      }'
fi
echo "BACKUPS=$(grep -c . <<<"$backups")" >/dev/termination-log
