#!/bin/bash
set -euo pipefail
# shellcheck source=../shared/kafka.sh source-path=SCRIPTDIR
. "${0%/*}/kafka.sh"
# shellcheck source=../shared/api.sh source-path=SCRIPTDIR
. "${0%/*}/api.sh"
umask 077

# Karapace reads each setting from a variable.
configure() {
  export "KARAPACE_${1^^}=$2"
}

configure log_level INFO
while IFS= read -r line; do
  [[ -z $line ]] || configure "${line%%=*}" "${line#*=}"
done <<<"$SETTINGS"

configure karapace_registry true
configure host 0.0.0.0
[[ $POD_IP != *:* ]] || configure host ::
configure port 8081
# Followers put this name into the URL at which they forward writes to the leader.
configure advertised_hostname "$(bracketed "$POD_IP")"
configure advertised_protocol "$REGISTRY_SCHEME"
configure advertised_port 8081
configure client_id "$POD_NAME"
configure group_id "$GROUP_ID"
configure topic_name "$TOPIC"
configure replication_factor "$REPLICATION_FACTOR"
configure protobuf_runtime_directory /tmp
configure bootstrap_uri "$KAFKA_BOOTSTRAP"
configure security_protocol "$(security_protocol)"
[[ ! -e $access/ca.crt ]] || configure ssl_cafile "$access/ca.crt"
if [[ -e $access/tls.key ]]; then
  configure ssl_certfile "$access/tls.crt"
  configure ssl_keyfile "$access/tls.key"
fi
if [[ -n $KAFKA_SASL_MECHANISM ]]; then
  configure sasl_mechanism "$KAFKA_SASL_MECHANISM"
  configure sasl_plain_username "$KAFKA_USER"
  configure sasl_plain_password "$(<"$access/password")"
fi
if [[ $REGISTRY_SCHEME == https ]]; then
  configure server_tls_certfile "$tls/tls.crt"
  configure server_tls_keyfile "$tls/tls.key"
  configure server_tls_cafile "$tls/ca.crt"
fi

exec python3 "${0%/*}/launch.py"
