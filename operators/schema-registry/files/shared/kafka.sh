# shellcheck shell=bash
# Works out how to reach Kafka, from KAFKA_* variables and the files in /etc/kafka-access:
# ca.crt to trust, tls.crt and tls.key for mutual TLS, and password for SASL.
# Confluent's newer images have hardly any tools, so these scripts use little but bash.

access=/etc/kafka-access

fail() {
  echo "$*" >&2
  exit 1
}

security_protocol() {
  local transport=PLAINTEXT
  [[ $KAFKA_TLS != true ]] || transport=SSL
  echo "${KAFKA_SASL_MECHANISM:+SASL_}$transport"
}

# A value in quotes for JAAS, escaped once more for the properties file around it.
jaas_quote() {
  local LC_ALL=C backslash=\\ value=$1
  [[ $value != *[![:print:]]* ]] || fail "the Kafka user and password must be printable ASCII"
  value=${value//"$backslash"/"$backslash$backslash"}
  value=${value//\"/"$backslash"\"}
  printf '"%s"' "${value//"$backslash"/"$backslash$backslash"}"
}

# Java wants key and certificate in one file, and reads only PKCS#8.
write_keystore() {
  local key
  key=$(<"$access/tls.key")
  [[ $key == *'BEGIN PRIVATE KEY'* ]] ||
    fail "the client key must be unencrypted PKCS#8 (BEGIN PRIVATE KEY); convert it with: openssl pkcs8 -topk8 -nocrypt"
  printf '%s\n' "$key" "$(<"$access/tls.crt")" >/tmp/keystore.pem
}

# java_client_properties PREFIX
java_client_properties() {
  local module=scram.ScramLoginModule user password
  echo "${1}bootstrap.servers=$KAFKA_BOOTSTRAP"
  echo "${1}security.protocol=$(security_protocol)"
  if [[ -e $access/ca.crt ]]; then
    echo "${1}ssl.truststore.type=PEM"
    echo "${1}ssl.truststore.location=$access/ca.crt"
  fi
  if [[ -e $access/tls.key ]]; then
    write_keystore
    echo "${1}ssl.keystore.type=PEM"
    echo "${1}ssl.keystore.location=/tmp/keystore.pem"
  fi
  if [[ -n $KAFKA_SASL_MECHANISM ]]; then
    [[ $KAFKA_SASL_MECHANISM != PLAIN ]] || module=plain.PlainLoginModule
    user=$(jaas_quote "$KAFKA_USER")
    password=$(jaas_quote "$(<"$access/password")")
    echo "${1}sasl.mechanism=$KAFKA_SASL_MECHANISM"
    echo "${1}sasl.jaas.config=org.apache.kafka.common.security.$module required username=$user password=$password;"
  fi
}
