# shellcheck shell=bash disable=SC2034
# Keeps backups on the backup claim, with the same functions as bucket.sh has for a bucket.
# An archive is an Instance's folder. A backup is a folder in it, with the snapshot, a summary and their checksums.
scratch=/backups/$INSTANCE/.unfinished

# Prints the names in an archive, oldest first.
backups_in() {
  local sums=("/backups/$1"/*/SHA256SUMS)
  ((${#sums[@]} == 0)) || stat -c '%.9Y %n' "${sums[@]}" | LC_ALL=C sort -n | cut -d / -f 4
}

begin_backup() {
  ARCHIVE=$INSTANCE
  NAME=${1:-auto-$(date -u +%Y%m%d-%H%M%S)}
  [[ ! -e /backups/$ARCHIVE/$NAME ]] || fail "there is a backup $NAME already; choose another NAME"
}

# save_backup FILE NOTE
save_backup() {
  local result=$scratch/result unnamed
  mkdir "$result"
  mv "$1" "$result/"
  tr ' ' '\n' <<<"$2" >"$result/summary"
  (cd "$result" && sha256sum snapshot.* summary >SHA256SUMS && sync ./*)
  mv -T "$result" "/backups/$ARCHIVE/$NAME"
  sync "/backups/$ARCHIVE"

  unnamed=("/backups/$ARCHIVE"/auto-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]-[0-9][0-9][0-9][0-9][0-9][0-9])
  if ((BACKUPS_KEPT > 0 && ${#unnamed[@]} > BACKUPS_KEPT)); then
    rm -rv "${unnamed[@]:0:${#unnamed[@]}-BACKUPS_KEPT}"
  fi
}

# choose_backup FROM NAME: sets ARCHIVE, NAME and NOTE. Either argument may be empty.
choose_backup() {
  local names
  ARCHIVE=${1:-$INSTANCE}
  names=$(backups_in "$ARCHIVE")
  NAME=${2:-${names##*$'\n'}}
  [[ -n $names ]] || fail "there is no backup of $ARCHIVE on the claim"
  grep -qxF "$NAME" <<<"$names" || fail "there is no backup $NAME. There are: ${names//$'\n'/ }"
  NOTE=$(paste -s -d ' ' "/backups/$ARCHIVE/$NAME/summary")
}

# fetch_backup FILE
fetch_backup() {
  local folder=/backups/$ARCHIVE/$NAME
  (cd "$folder" && sha256sum --quiet --check SHA256SUMS) || fail "the backup $NAME is damaged"
  cp "$folder"/snapshot.* "$1"
  grep -q "^$(sha256sum <"$1" | cut -d ' ' -f 1) " "$folder/SHA256SUMS" || fail "the copy of the backup $NAME is damaged"
}

# list_backups FROM: prints them, and sets BACKUPS to their number.
list_backups() {
  local folder archive names name
  BACKUPS=0
  for folder in /backups/*/; do
    archive=$(basename "$folder")
    [[ $archive == "${1:-$archive}" ]] || continue
    names=$(backups_in "$archive")
    for name in $names; do
      echo "FROM=$archive  NAME=$name  $(date -ur "$folder$name/SHA256SUMS" +%FT%TZ)  $(paste -s -d ' ' "$folder$name/summary")"
      BACKUPS=$((BACKUPS + 1))
    done
  done
}
