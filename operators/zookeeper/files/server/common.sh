# shellcheck shell=bash disable=SC2034
# Servers are known by their pod's ordinal. ZooKeeper's own IDs start at 1, so an ID is the ordinal plus one.
set -euo pipefail
shopt -s nullglob inherit_errexit
# shellcheck source-path=SCRIPTDIR source=tls.sh
source /etc/kplan/tls.sh

home=/data/zookeeper
staged=/data/staged
service=$INSTANCE-client.$DOMAIN

fail() {
  echo "$*" >&2
  exit 1
}

host_of() {
  echo "$INSTANCE-$1.$INSTANCE-headless.$DOMAIN"
}

# member_line ORDINAL ROLE
member_line() {
  echo "server.$(($1 + 1))=$(host_of "$1"):2888:3888:$2;0.0.0.0:2181"
}

# ask HOST WORD: sends a four-letter word. The shell's own connections have no deadline, hence the second shell.
ask() {
  # shellcheck disable=SC2016
  timeout 5 bash -c 'exec 3<>"/dev/tcp/$0/2181" && echo "$1" >&3 && cat <&3' "$1" "$2" 2>/dev/null
}

# status HOST FIELD: a line of srvr. Fails unless the server is part of a quorum.
status() {
  local answer pattern=$'\n'"$2: "$'([^\n]+)'
  answer=$(ask "$1" srvr) && [[ $answer != *'Mode: read-only'* && $answer =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

# membership HOST: its server.N lines. Fails unless it is part of a quorum; the version comes last, so none is cut off.
membership() {
  local answer
  answer=$(ask "$1" conf) && [[ $answer == *$'\n'version=* ]] && grep '^server\.[0-9]*=' <<<"$answer"
}

# voters HOST: their ordinals, ascending. A server that is no member calls itself a follower too, so only this tells.
voters() {
  local lines line
  lines=$(membership "$1") || return 1
  for line in $lines; do
    if [[ $line =~ ^server\.([0-9]+)=.*:participant ]]; then echo $((BASH_REMATCH[1] - 1)); fi
  done | sort -n
}

# leader_among ORDINAL...: prints the leader, if all of them serve and just one leads.
leader_among() {
  local ordinal mode leaders=() absent=0
  for ordinal; do
    if ! mode=$(status "$(host_of "$ordinal")" Mode); then
      echo "$INSTANCE-$ordinal is not serving requests" >&2
      absent=1
    elif [[ $mode == leader ]]; then
      leaders+=("$ordinal")
    fi
  done
  ((absent == 0)) || return 1
  ((${#leaders[@]} == 1)) || fail "the servers have ${#leaders[@]} leaders"
  echo "${leaders[0]}"
}

# Without JLine, which would echo what the client reads, passwords too.
class_path() {
  local jar jars=()
  for jar in /apache-zookeeper-*-bin/lib/*.jar; do
    [[ ${jar##*/} == jline* ]] || jars+=("$jar")
  done
  ((${#jars[@]} > 0)) || fail "the image has no jars in /apache-zookeeper-*-bin/lib"
  local IFS=:
  echo "${jars[*]}"
}

log_in() {
  echo "addauth digest super:$SUPER_PASSWORD"
}

# client HOST: runs the commands on standard input. Its exit code tells of the last one only, so check their effect.
client() {
  local settings setting options=()
  settings=$(client_tls_settings "$1")
  for setting in $settings; do options+=("-Dzookeeper.$setting"); done
  timeout 120 java -Xmx32m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$(class_path)" "${options[@]}" \
    -Dlogback.configurationFile=/etc/kplan/logback.xml -Dlog.level=ERROR \
    org.apache.zookeeper.ZooKeeperMain -waitforconnection -server "$1:2181" 2>&1
}

# write_and_read HOST: logs in, and writes a znode that ends with the session.
write_and_read() {
  local value answer
  value=$(</proc/sys/kernel/random/uuid)
  local znode=/kplan-check-${value:0:8}
  answer=$(printf '%s\n' "$(log_in)" "create -e $znode $value" "get $znode" quit | client "$1") || true
  grep -qx "$value" <<<"$answer" || fail "a client cannot write to $1 and read it back: $(grep -v '^\s' <<<"$answer" | tail -n 3)"
}

# Becomes a server: serve OPTION... CLASS ARGUMENT...
serve() {
  local options
  read -ra options -d '' <<<"$SERVER_OPTIONS" || true
  CLASSPATH=$(class_path)
  export CLASSPATH
  # A pod's address changes with each restart, so Java must not remember it for long.
  exec java -XX:+ExitOnOutOfMemoryError -Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1 \
    -Dlogback.configurationFile=/etc/kplan/logback.xml "-Dlog.level=${LOG_LEVEL:-WARN}" "${options[@]}" "$@"
}

super_digest() {
  local hex
  hex=$(printf 'super:%s' "$SUPER_PASSWORD" | sha1sum | cut -c1-40 | sed 's/../\\x&/g')
  printf '%b' "$hex" | base64
}

# Becomes a member of an ensemble: serve_in_ensemble CONFIG
serve_in_ensemble() {
  serve -Dzookeeper.db.autocreate=false -Dzookeeper.electionPortBindRetry=0 \
    "-Dzookeeper.DigestAuthenticationProvider.superDigest=super:$(super_digest)" \
    org.apache.zookeeper.server.quorum.QuorumPeerMain "$1"
}

# A Job's outputs: report KEY=VALUE...
report() {
  printf '%s\n' "$@" >/dev/termination-log
}
