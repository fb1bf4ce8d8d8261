# shellcheck shell=sh
# Shared by the other scripts. SERVER is keydb or valkey, NAME is the Instance's name.

fail() {
  echo "$*" >&2
  exit 1
}

# host_of ORDINAL
host_of() {
  echo "$NAME-$1.$PEER_DOMAIN"
}

# admin HOST ARGUMENT...
# The client exits 0 after an error reply, so callers must look at what it prints.
admin() {
  REDISCLI_AUTH=$INTERNAL_PASSWORD timeout 10 "$SERVER-cli" --user kplan -h "$@" 2>&1
}

# client HOST ARGUMENT...: the same as an application, with PASSWORD.
client() {
  REDISCLI_AUTH=$PASSWORD timeout 10 "$SERVER-cli" -h "$@" 2>&1
}

# expect REPLY COMMAND...
expect() {
  wanted=$1
  shift
  reply=$("$@") || true
  [ "$reply" = "$wanted" ] || fail "expected $wanted, got: ${reply:-no answer}"
}

answers() {
  [ "$(admin "$1" PING)" = PONG ]
}

# info HOST SECTION
info() {
  text=$(admin "$1" INFO "$2" | tr -d '\r')
  case $text in
    '# '*) echo "$text" ;;
    *) fail "$1 does not answer: $text" ;;
  esac
}

# field NAME, of an INFO reply on standard input
field() {
  sed -n "s/^$1://p"
}

# The servers are told only the SHA-256 of a client password.
digest() {
  printf %s "$1" | sha256sum | cut -d ' ' -f 1
}

# links HOST: prints "PEER up" or "PEER down" for each server that HOST copies from.
links() {
  replication=$(info "$1" replication) || exit 1
  echo "$replication" |
    sed -n -e 's/^master[_0-9]*_host://p' -e 's/^master[_0-9]*_link_status://p' |
    paste -d ' ' - -
}
