# shellcheck shell=sh
# Keeps backups on a claim, as /backups/INSTANCE/NAME.rdb. It has the functions of the library's bucket.sh.
# shellcheck disable=SC2034

# names_in FOLDER: oldest first. The pattern of NAME leaves nothing for ls to quote.
names_in() {
  # shellcheck disable=SC2012
  ls -tr "/backups/$1" 2>/dev/null | sed -n 's/\.rdb$//p'
}

begin_backup() {
  ARCHIVE=$INSTANCE
  NAME=${1:-auto-$(date -u +%Y%m%d-%H%M%S)}
  mkdir -p "/backups/$ARCHIVE"
  [ ! -e "/backups/$ARCHIVE/$NAME.rdb" ] || fail "there is a backup named $NAME already"
  # A file gets its name only once it is whole and checked.
  FILE=/backups/$ARCHIVE/.partial
}

save_backup() {
  cd "/backups/$ARCHIVE" || exit
  BYTES=$(wc -c <"$1")
  mv "$1" "$NAME.rdb"
  sync .
  [ "$BACKUPS_KEPT" -gt 0 ] || return 0
  printf '%s\n' auto-????????-??????.rdb | sort -r | tail -n "+$((BACKUPS_KEPT + 1))" | while read -r old; do rm "$old"; done
}

choose_backup() {
  ARCHIVE=${1:-$INSTANCE}
  NAME=${2:-$(names_in "$ARCHIVE" | tail -n 1)}
  FILE=/backups/$ARCHIVE/$NAME.rdb
  known=$(names_in "$ARCHIVE" | sort | paste -s -d ' ' -)
  [ -f "$FILE" ] || fail "there is no backup ${2:+named }${2:-of $ARCHIVE}; there are: ${known:-none}"
}

fetch_backup() {
  [ "$1" = "$FILE" ] || cp "$FILE" "$1"
}

list_backups() {
  BACKUPS=0
  for folder in /backups/*; do
    from=${folder##*/}
    [ "${1:-$from}" = "$from" ] || continue
    for name in $(names_in "$from"); do
      echo "FROM=$from  NAME=$name  $(date -u -r "$folder/$name.rdb" +%Y-%m-%dT%H:%M:%SZ)  $(wc -c <"$folder/$name.rdb") bytes"
      BACKUPS=$((BACKUPS + 1))
    done
  done
}
