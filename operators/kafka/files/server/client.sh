# shellcheck shell=bash disable=SC2154
# Logs in to the client listener as an application does. Sourced after common.sh.

# scram_settings USER, with the password on standard input
scram_settings() {
  echo sasl.mechanism=SCRAM-SHA-512
  as_properties <<<"sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username=\"$1\" password=\"$(sed 's/[\\"]/\\&/g')\";"
}

transport_settings() {
  echo "security.protocol=$CLIENT_PROTOCOL"
  trust_settings
}

# log_in ADDRESS: with $work/client.properties. Only the user has a certificate for mutual TLS. Without one, it is
# enough that the client accepts the server's certificate and is then turned away for lacking its own.
log_in() {
  tool topics --bootstrap-server "$1" --command-config "$work/client.properties" --list >"$work/out" 2>"$work/err" && return
  [[ $AUTHENTICATION == tls ]] && ! grep -q '^ssl\.keystore' "$work/client.properties" &&
    grep -Eq 'Received fatal alert: (bad_certificate|certificate_required)' "$work/out" "$work/err"
}

check_password() {
  sha256sum <<<"$check_user:$INTERNAL_PASSWORD" | cut -c 1-64
}

# The servers do not have the users' passwords, so they log in as a user of their own.
add_check_user() {
  set_password "$check_user" 4096 <<<"$(check_password)"
}

# Logs in to this broker. The client can resolve no other, since those may still have the settings from before a roll.
log_in_here() {
  local host=${BOOTSTRAP%:*}
  echo "127.0.0.1 $host $HOSTNAME localhost" >"$work/hosts"
  {
    transport_settings
    printf '%s\n' request.timeout.ms=20000 default.api.timeout.ms=30000 reconnect.backoff{,.max}.ms=2000
    [[ $AUTHENTICATION != scram-sha-512 ]] || check_password | scram_settings "$check_user"
  } >"$work/client.properties"
  KAFKA_OPTS=-Djdk.net.hosts.file=$work/hosts log_in "$host:9092"
}
