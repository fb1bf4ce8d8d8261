#!/bin/bash
# Says whether this server's WAL reaches the archive. A file that has waited for five minutes counts as a failure.
if [[ -f /tmp/archive-error || -n $(find "$PGDATA/pg_wal/archive_status" -name '*.ready' -mmin +5 -print -quit) ]]; then
  echo ARCHIVING=failing
else
  echo ARCHIVING=working
fi
