# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts. They exit with 0 when done, with 1 to be tried again, and with 3 to refuse.
set -euo pipefail
export LC_ALL=C

scripts=${BASH_SOURCE[0]%/*}
kept=/var/lib/kafka/data/certificates
rack_file=/tmp/rack
internal_user=kplan-internal
check_user=kplan-check
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

not_yet() {
  echo "$*"
  exit 1
}

refuse() {
  echo "$*"
  exit 3
}

node_id() {
  echo $((FIRST_NODE_ID + ${POD_NAME##*-}))
}

is_controller() {
  [[ ,$VOTERS == *",$(node_id)@"* ]]
}

# Doubles the backslashes, so that a properties file gives each line back as it is.
as_properties() {
  sed 's/\\/\\\\/g'
}

# in_use tls | client-ca: the folder with a server's own copy of that Secret, or else with the Secret itself.
in_use() {
  if [[ -d $kept/$1 ]]; then echo "$kept/$1"; else echo "/etc/kplan/$1"; fi
}

# digest_of FOLDER: of the certificates and the key in it.
digest_of() {
  local file
  for file in tls.crt tls.key ca.crt; do
    [[ ! -e $1/$file ]] || sha256sum <"$1/$file"
  done | sha256sum | cut -c 1-32
}

# Without a ca.crt, the JVM's public authorities are trusted. The variable authorities names another file.
trust_settings() {
  local file=${authorities:-$(in_use tls)/ca.crt}
  if [[ -s $file ]]; then
    printf '%s\n' ssl.truststore.type=PEM "ssl.truststore.location=$file"
  fi
}

# Kafka wants the key and the certificates in one file: key_settings FOLDER FILE_TO_WRITE
key_settings() {
  if ! grep -qs -e '-BEGIN PRIVATE KEY-' "$1/tls.key" || [[ ! -s $1/tls.crt ]]; then
    refuse "The Secret with the certificate needs tls.crt, and tls.key as unencrypted PKCS#8." \
      "Convert the key with 'openssl pkcs8 -topk8 -nocrypt', or in cert-manager set privateKey.encoding to PKCS8." >&2
  fi
  awk 1 "$1/tls.key" "$1/tls.crt" >"$2"
  printf '%s\n' ssl.keystore.type=PEM "ssl.keystore.location=$2"
}

internal_login() {
  echo "org.apache.kafka.common.security.plain.PlainLoginModule required" \
    "username=\"$internal_user\" password=\"$INTERNAL_PASSWORD\""
}

admin_settings() {
  printf '%s\n' "security.protocol=$INTERNAL_PROTOCOL" sasl.mechanism=PLAIN "sasl.jaas.config=$(internal_login);" \
    request.timeout.ms=20000 default.api.timeout.ms=60000 socket.connection.setup.timeout.ms=3000
  trust_settings
}

# Runs bin/kafka-NAME.sh in a small JVM, since it may share a server's memory limit: tool NAME ARGUMENT...
tool() {
  # Setting up the full Log4j would take a fifth of the tool's time.
  local logging=-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory
  # A blank KAFKA_JMX_OPTS keeps the launcher from starting a JMX agent.
  KAFKA_HEAP_OPTS='-Xms16m -Xmx192m' KAFKA_JMX_OPTS=' ' LOG_DIR=$work \
    KAFKA_LOG4J_OPTS="$logging -Dorg.apache.logging.log4j.simplelog.level=WARN" \
    KAFKA_JVM_PERFORMANCE_OPTS='-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsun.net.inetaddr.negative.ttl=1' \
    "/opt/kafka/bin/kafka-$1.sh" "${@:2}"
}

# Runs a tool as the internal user, and leaves what it printed in $work/out and $work/err.
try_admin() {
  local name=$1 connection=(--bootstrap-server "$BOOTSTRAP" --command-config "$work/admin.properties")
  shift
  admin_settings >"$work/admin.properties"
  case $name in
    metadata-quorum) connection[0]=--bootstrap-controller connection[1]=${BOOTSTRAP%:*}:9090 ;;
    leader-election) connection[2]=--admin.config ;;
    cluster) connection=("$1" --bootstrap-server "$BOOTSTRAP" --config "$work/admin.properties") && shift ;;
  esac
  tool "$name" "${connection[@]}" "$@" >"$work/out" 2>"$work/err"
}

# What the last tool complained of, less its log lines and stack trace.
complaint() {
  awk '/^[^[ \t]/ && !/^(WARN|ERROR) |deprecated/ && shown++ < 3 { printf "%s ", $0 }' "$work/out" "$work/err"
}

tool_failed() {
  not_yet "kafka-$1.sh failed: $(complaint)"
}

admin() {
  try_admin "$@" || tool_failed "$1"
}

# set_password USER ITERATIONS, with the password on standard input. A file keeps it out of the process list.
set_password() {
  as_properties <<<"SCRAM-SHA-512=iterations=$2,password=$(cat)" >"$work/user.properties"
  admin configs --entity-type users --entity-name "$1" --alter --add-config-file "$work/user.properties"
}

# Writes the table that partitions.awk describes to $work/partitions.
read_partitions() {
  admin topics --describe
  awk -f "$scripts/partitions.awk" "$work/out" >"$work/partitions" ||
    not_yet "kafka-topics.sh --describe gave an answer that is incomplete, or in an unknown form"
}

# Runs one of the awk programs on that table: over_partitions FILE [-v NAME=VALUE]...
over_partitions() {
  awk "${@:2}" -f "$scripts/columns.awk" -f "$scripts/$1" "$work/partitions"
}
