#!/bin/bash
# Puts the restored data in the place of the old. It can be repeated from any point.
set -euo pipefail

if [[ -d $PGDATA.restored ]]; then
  if [[ -d $PGDATA ]]; then
    rm -rf "$PGDATA.replaced"
    mv "$PGDATA" "$PGDATA.replaced"
  fi
  # A clone that was cut off leaves this mark, which would make the server discard its data.
  rm -f /var/lib/postgresql/incomplete
  mv "$PGDATA.restored" "$PGDATA"
  sync --file-system "$PGDATA"
fi
rm -rf "$PGDATA.replaced"
