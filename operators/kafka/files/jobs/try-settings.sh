#!/bin/bash
# Starts a throw-away server with the new image, settings and certificates, and logs in to it as a client.
# Its outputs are the digests of the certificates, without which no real server takes them.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"
# shellcheck source-path=SCRIPTDIR source=../server/client.sh
source "$scripts/client.sh"
# shellcheck source-path=SCRIPTDIR source=certificates.sh
source "$scripts/certificates.sh"

domain=$NAMESPACE.svc
host=$INSTANCE-broker-0.$INSTANCE-brokers.$domain
# With an ID and a password of its own, it could not join the real cluster.
INTERNAL_PASSWORD=$(tr -d - </proc/sys/kernel/random/uuid)
export INTERNAL_PASSWORD CLUSTER_ID=kplanTrialCluster0000A COMPONENT=broker POD_NAME=trial-0 FIRST_NODE_ID=0 \
  BOOTSTRAP=$host:9091 VOTERS=0@$host:9090 LOG_LEVEL=WARN TRIED_TLS='' TRIED_CLIENT_CA=''
[[ $METRICS != true ]] || export METRICS_PASSWORD=$INTERNAL_PASSWORD
touch "$work"/{out,err,log}

untrusted='PKIX path building failed|does not chain|signature check failed'
out_of_date='validity check failed'
wrong_key='CertificateVerify|Invalid signature|Bad signature length'
three_steps='To change the authority, first put both into ca.crt, then change the certificate, then drop the old authority.'

said() {
  grep -Eq "$1" "$work"/{out,err,log}
}

# reject WHAT: says what failed, in plainer words than Java's where the cause is a certificate.
reject() {
  if said "$untrusted"; then
    refuse "ca.crt does not sign the certificate in tls.crt. tls.crt must hold any intermediate certificates too."
  elif said "$out_of_date"; then
    refuse "An intermediate certificate in tls.crt has expired, or is not valid yet."
  elif said "$wrong_key"; then
    refuse "tls.key is not the key of its certificate."
  fi
  awk '/^[^ \t]/' "$work/log" | tail -n 6
  refuse "$1 $(complaint)"
}

names_of() {
  local n
  for ((n = 0; n < $2; n++)); do echo "$INSTANCE-$1-$n.$INSTANCE-$1s.$domain"; done
}

# During a roll, servers with the old files and with the new must accept each other.
check_running_servers_stay_trusted() {
  BOOTSTRAP=$INSTANCE-bootstrap.$domain:9091 try_admin topics --list || true
  ! said "$untrusted" || refuse "ca.crt does not sign the certificate of the running servers. $three_steps"
}

check_running_servers_would_trust() {
  local authorities=$work/trusted-now.crt
  those_trusted_now "${ids[@]}" >"$authorities"
  if [[ -s $authorities ]]; then
    if log_in_here; then return; fi
    said "$untrusted" || reject "A client cannot log in with these settings."
  fi
  refuse "The running servers do not trust the authority of the new certificate. $three_steps"
}

ids=()
if [[ -d /etc/kplan/tls ]]; then
  TRIED_TLS=$(digest_of /etc/kplan/tls)
  key_settings /etc/kplan/tls "$work/keystore.pem" >/dev/null
  describe /etc/kplan/tls/tls.crt >"$work/certificate"
  check_dates "$work/certificate"
  mapfile -t hosts < <(names_of broker "$BROKERS" && names_of controller "$CONTROLLERS_WITH_TLS")
  read -ra outside <<<"$EXTERNAL_HOSTS"
  check_names "$work/certificate" "$INSTANCE-bootstrap.$domain" "${hosts[@]}" "${outside[@]}"
  if [[ $INTERNAL_PROTOCOL == SASL_SSL && -s /etc/kplan/tls/ca.crt ]]; then
    authority_ids >"$work/ids"
    mapfile -t ids <"$work/ids"
  fi
fi
[[ ! -d /etc/kplan/client-ca ]] || TRIED_CLIENT_CA=$(digest_of /etc/kplan/client-ca)
trusted=$(IFS=, && echo "${ids[*]}")
authorities_change=false
[[ -z $TRUSTED_NOW || $TRUSTED_NOW == "$trusted" ]] || authorities_change=true
if $authorities_change; then
  check_running_servers_stay_trusted
  : >"$work/out" 2>"$work/err"
fi

bash "$scripts/start.sh" >"$work/log" 2>&1 &
server=$!
trap 'kill -KILL "$server" 2>/dev/null || true' EXIT
deadline=$((SECONDS + 300))
until (: </dev/tcp/127.0.0.1/9092) 2>/dev/null; do
  # A server whose handshake fails keeps trying, and logs the cause a moment after the failure.
  if said 'SSL handshake failed' && ((deadline > SECONDS + 30)); then deadline=$((SECONDS + 30)); fi
  if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)) || said "$untrusted|$out_of_date|$wrong_key"; then
    reject "Kafka does not start with this image and these settings."
  fi
  sleep 0.5
done

# Each gets a second try: a server that has just started is slow, and a new password takes a moment to reach it.
[[ $AUTHENTICATION != scram-sha-512 ]] || (add_check_user) || add_check_user
log_in_here || { ! said SslAuthenticationException && log_in_here; } || reject "A client cannot log in with these settings."
if $authorities_change; then check_running_servers_would_trust; fi

echo "A client logged in to a trial server"
printf '%s\n' "TLS=$TRIED_TLS" "CLIENT_CA=$TRIED_CLIENT_CA" "AUTHORITIES=$trusted" >/dev/termination-log
