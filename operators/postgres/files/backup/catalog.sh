# shellcheck shell=bash
# Finds backups in the bucket. Each is a line of: ARCHIVE NAME FINISHED FIRST_WAL BYTES MAJOR_VERSION
# shellcheck source=archive.sh
source /etc/backup/archive.sh

# Times have this form everywhere, so that they compare as text.
TIME_FORMAT=%Y-%m-%dT%H:%M:%S.%6NZ

# Prints the backups, oldest first, of all archives or those in NAMESPACE[/INSTANCE[/ID]].
backups_in() {
  local namespace instance id
  IFS=/ read -r namespace instance id <<<"${1:-}"
  s3 cat "$S3_ROOT" --include "/${namespace:-*}/${instance:-*}/${id:-*}/base/*.info" | sort
}

# Prints the archives of the backups on standard input, as one line.
archives_of() {
  cut -d ' ' -f 1 | uniq | paste -s -d ' ' | sed 's/ /, /g'
}

# The Service follows a new primary a moment later.
wait_for_primary() {
  local deadline=$((SECONDS + 120))
  until pg_isready --quiet; do
    ((SECONDS < deadline)) || fail "the primary does not answer at $PGHOST"
    sleep 1
  done
}

# Counts the users' "tables" in all databases, or "all" their objects.
count_objects() {
  local databases database count total=0 query
  query="select count(*) from pg_class where oid >= 16384 and relkind in ('r', 'p')"
  [[ $1 != all ]] || query="
    select count(*) from (
      select tableoid, oid from pg_class where oid >= 16384 and relkind <> 'i' and relkind <> 't'
      union all select tableoid, oid from pg_proc where oid >= 16384
      union all select tableoid, oid from pg_largeobject_metadata
    ) own where not exists (select from pg_depend where (classid, objid, deptype) = (own.tableoid, own.oid, 'e'))"
  databases=$(sql -c "select encode(convert_to(datname, 'UTF8'), 'hex') from pg_database where datname <> 'template0' and datconnlimit <> -2") || return
  for database in $databases; do
    # shellcheck disable=SC2001
    printf -v database %b "$(sed 's/../\\x&/g' <<<"$database")"
    # A database that takes no connections may hold anything.
    count=$(PGDATABASE=$database sql -c "$query") || count=1
    total=$((total + count))
  done
  echo "$total"
}

# Sets ARCHIVE to the one archive that FROM matches.
archive_from() {
  local found
  found=$(backups_in "$FROM" | archives_of)
  [[ -n $found ]] || fail "there is no backup in ${S3_ROOT#:s3:}/$FROM. The plan list-backups shows what there is"
  [[ $found != *,* ]] || fail "FROM matches several archives. Give one of: $found"
  ARCHIVE=$found
}

# Prints the newest backup of ARCHIVE from which a recovery can reach TIME.
choose_backup() {
  local until=9 backups chosen finished major
  if [[ -n $TIME ]]; then
    until=$(date -u -d "$TIME" "+$TIME_FORMAT") || fail "TIME is not a valid time: $TIME"
    [[ $until < $(date -u "+$TIME_FORMAT") ]] || fail "$TIME is in the future. Leave TIME out to restore the latest moment"
  fi
  backups=$(backups_in "$ARCHIVE") || return
  [[ -n $backups ]] || fail "the archive $ARCHIVE has no backup. The plan list-backups shows the others, which FROM can name"
  chosen=$(awk -v until="$until" '$3 "" <= until ""' <<<"$backups" | tail -n 1)
  read -r _ _ finished _ <<<"$backups"
  [[ -n $chosen ]] || fail "the archive $ARCHIVE begins at $finished, after $TIME. The plan list-backups shows the others, which FROM can name"
  major=$(postgres --version | grep -oE '[0-9]+' | head -n 1)
  [[ ${chosen##* } == "$major" ]] || fail "the backup is of PostgreSQL ${chosen##* }, but IMAGE has PostgreSQL $major"
  echo "$chosen"
}
