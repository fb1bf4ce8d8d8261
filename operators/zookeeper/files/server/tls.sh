# shellcheck shell=bash
# Running servers go to TLS and back in stages, because a server can only talk to those that are one stage away.
#   0  no TLS
#   1  it accepts TLS too
#   2  it also calls its peers with TLS
#   3  it accepts nothing else, except four-letter words, and clients while ALLOW_PLAINTEXT is true
TLS_STAGE=${TLS_STAGE:-0}

# trust_settings PREFIX BUNDLE: the settings with which to verify the other side.
# ZooKeeper files the CAs of a PEM file by subject, and would lose one of two that share it, as a renewed CA does.
trust_settings() {
  local folder=/tmp/trust-$2 store authorities authority
  rm -rf "$folder" && mkdir "$folder"
  csplit -sz -f "$folder/" -b %d.pem "/etc/tls/$2.crt" '/BEGIN CERTIFICATE/' '{*}'
  authorities=("$folder"/*.pem)
  store=${authorities[0]}
  if ((${#authorities[@]} > 1)); then
    store=$folder/all.jks
    for authority in "${authorities[@]}"; do
      keytool -J-Xmx16m -J-XX:TieredStopAtLevel=1 -importcert -noprompt -alias "$authority" -file "$authority" \
        -keystore "$store" -storetype JKS -storepass public >&2
    done
  fi
  printf '%s\n' "$1.trustStore.location=$store" "$1.trustStore.password=public"
}

# Entries for zoo.cfg.
server_tls_settings() {
  ((TLS_STAGE > 0)) || return 0
  # One port serves both, so the membership, the Services and the probes stay as they are.
  printf '%s\n' serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory client.portUnification=true \
    authProvider.x509=org.apache.zookeeper.server.auth.X509AuthenticationProvider \
    ssl.keyStore.location=/etc/tls/server.pem ssl.clientAuth=need
  trust_settings ssl client-ca
  # Only the servers have certificates from the peers' CA, so no name needs a check, which would take reverse DNS.
  printf '%s\n' ssl.quorum.keyStore.location=/etc/tls/peer.pem ssl.quorum.hostnameVerification=false
  trust_settings ssl.quorum peer-ca
  ((TLS_STAGE < 2)) || echo sslQuorum=true
  if ((TLS_STAGE < 3)); then
    echo portUnification=true
  elif [[ $ALLOW_PLAINTEXT != true ]]; then
    # Only a connection with TLS has a certificate.
    printf '%s\n' enforce.auth.enabled=true enforce.auth.schemes=x509
  fi
}

# client_tls_settings HOST: system properties, without their "zookeeper.". At stage 1, some servers have no TLS.
client_tls_settings() {
  ((TLS_STAGE > 1)) || return 0
  printf '%s\n' client.secure=true clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty \
    ssl.keyStore.location=/etc/tls/client.pem
  trust_settings ssl server-ca
  [[ $1 != 127.0.0.1 ]] || echo ssl.hostnameVerification=false
}
