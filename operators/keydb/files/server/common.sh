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

# hosts COUNT
hosts() {
  for ordinal in $(seq 0 $(($1 - 1))); do host_of "$ordinal"; done
}

# cli PASSWORD ARGUMENT...: gives up after PATIENCE seconds. With an empty password it does not log in.
# The client exits 0 after an error reply, so callers must look at what it prints.
cli() (
  [ -z "$1" ] || export REDISCLI_AUTH="$1"
  shift
  exec timeout "${PATIENCE:-10}" "$SERVER-cli" ${TLS:+--tls --cacert /etc/kplan-tls/ca.crt} "$@" 2>&1
)

# admin HOST ARGUMENT...
admin() {
  cli "$INTERNAL_PASSWORD" --user kplan -h "$@"
}

# client HOST ARGUMENT...: the same as an application, with PASSWORD.
client() {
  cli "$PASSWORD" -h "$@"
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
