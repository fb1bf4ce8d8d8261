# shellcheck shell=bash
# Keeps backups that are one file each in a bucket. The container needs the bucket-env and bucket-mounts partials.
# A backup is ARCHIVE/OPERATOR/NAME.data. It counts once NAME.info holds the line: ARCHIVE NAME TIME BYTES SHA256 NOTE
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=s3.sh
source "${BASH_SOURCE[0]%/*}/s3.sh"

UNNAMED='^auto-[0-9]{8}-[0-9]{6}$'

bucket_fail() {
  echo "$*" >&2
  exit 1
}

# Prints the backups, oldest first, of all archives or of those in NAMESPACE[/INSTANCE[/ID]].
backups_in() {
  local namespace instance id
  IFS=/ read -r namespace instance id <<<"$1"
  s3 cat "$S3_ROOT" --include "/${namespace:-*}/${instance:-*}/${id:-*}/$OPERATOR/*.info" | LC_ALL=C sort -k 1,1 -k 3,3
}

# Sets ARCHIVE and NAME for a new backup, which may be given a name. Call it before the work of making one.
# Each installation has an archive of its own, so that a new and empty Instance never drops an earlier one's backups.
begin_backup() {
  local stored
  ARCHIVE=$OWN_ARCHIVE
  [[ $ARCHIVE == "$ARCHIVE_HOME"/* ]] || printf -v ARCHIVE '%s/%s-%04x' "$ARCHIVE_HOME" "$(date -u +%Y%m%d-%H%M%S)" "$RANDOM"
  NAME=${1:-auto-$(date -u +%Y%m%d-%H%M%S)}
  stored=$(s3_list "$S3_ROOT/$ARCHIVE/$OPERATOR")
  if grep -qxF "$NAME.info" <<<"$stored"; then bucket_fail "there is a backup named $NAME already"; fi
}

# save_backup FILE NOTE: uploads the file, sets BYTES, and drops what BACKUPS_KEPT no longer covers.
save_backup() {
  local object=$S3_ROOT/$ARCHIVE/$OPERATOR/$NAME sum
  BYTES=$(wc -c <"$1")
  sum=$(sha256sum <"$1")
  S3_ATTEMPTS=10 s3 copyto --no-check-dest --s3-upload-concurrency 2 "$1" "$object.data"
  echo "$ARCHIVE $NAME $(date -u +%Y-%m-%dT%H:%M:%SZ) $BYTES ${sum%% *} $2" | s3 rcat "$object.info"
  ((BACKUPS_KEPT == 0)) || drop_old_backups
}

# A backup stops being listed before it loses its data, so this may be cut off at any point.
drop_old_backups() {
  local folder=$S3_ROOT/$ARCHIVE/$OPERATOR kept stored ending file name
  kept=$(backups_in "$ARCHIVE" | cut -d ' ' -f 2 | sed -En "/$UNNAMED/p" | tail -n "$BACKUPS_KEPT")
  stored=$(s3_list "$folder")
  for ending in info data; do
    for file in $stored; do
      name=${file%."$ending"}
      [[ $name != "$file" && $name =~ $UNNAMED && $name != "$NAME" && $kept != *"$name"* ]] || continue
      s3 deletefile "$folder/$file"
    done
  done
}

# choose_backup FROM NAME: sets ARCHIVE, NAME, TIME, BYTES, SHA256 and NOTE. Either argument may be empty.
# With no FROM it looks in the Instance's own archive. With no NAME it takes the latest.
choose_backup() {
  local from=${1:-$OWN_ARCHIVE} backups matching archives
  [[ -n $from ]] || bucket_fail 'this Instance has made no backup. The plan list-backups shows the archives that FROM can name'
  backups=$(backups_in "$from")
  [[ -n $backups ]] || bucket_fail "there is no backup in ${S3_ROOT#:s3:}/$from. The plan list-backups shows what there is"
  matching=$(awk -v name="$2" 'name == "" || $2 "" == name ""' <<<"$backups")
  [[ -n $matching ]] ||
    bucket_fail "there is no backup named $2 in $from; there are: $(cut -d ' ' -f 2 <<<"$backups" | tail -n 20 | paste -s -d ' ')"
  archives=$(cut -d ' ' -f 1 <<<"$matching" | uniq | paste -s -d ' ')
  [[ $archives != *' '* ]] || bucket_fail "FROM matches several archives. Give one of: $archives"
  # shellcheck disable=SC2034
  read -r ARCHIVE NAME TIME BYTES SHA256 NOTE <<<"${matching##*$'\n'}"
}

# fetch_backup FILE: downloads the backup that was chosen, and checks that it is what was saved.
fetch_backup() {
  rm -f "$1"
  S3_ATTEMPTS=10 s3 copyto --multi-thread-streams 0 "$S3_ROOT/$ARCHIVE/$OPERATOR/$NAME.data" "$1"
  [[ -f $1 && $(sha256sum <"$1") == "$SHA256 "* ]] || bucket_fail "the backup $NAME of $ARCHIVE is damaged"
}

# list_backups FROM: prints them, and sets BACKUPS to their number. A run shows only the end of a log,
# so a line for each archive comes last.
list_backups() {
  local backups
  backups=$(backups_in "$1")
  [[ -z $backups ]] || awk -v own="$OWN_ARCHIVE" '
    {
      note = $0
      for (n = 1; n <= 5; n++) sub(/^[^ ]+ ?/, "", note)
      print $1 "  NAME=" $2 "  " $3 "  " $4 " bytes  " note
      if (!count[$1]++) order[++archives] = $1
      latest[$1] = $2 " (" $3 ", " note ")"
    }
    END {
      for (n = 1; n <= archives; n++) {
        each = order[n]
        print "FROM=" each "  backups: " count[each] "  latest: " latest[each] (each == own ? "  (in use)" : "")
      }
    }' <<<"$backups"
  # shellcheck disable=SC2034
  BACKUPS=$(grep -c . <<<"$backups") || true
}
