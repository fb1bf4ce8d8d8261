#!/usr/bin/env bash
# Starts a throw-away ensemble with the new image, settings and certificates, and uses it as a client.
# It has two servers, because some settings stop only the servers from reaching each other.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source /etc/kplan/common.sh

SUPER_PASSWORD=$(</proc/sys/kernel/random/uuid)
servers=()
trap 'kill -KILL "${servers[@]}" 2>/dev/null || true' EXIT

# start ID, with its settings on standard input
start() {
  local folder=/tmp/server-$1
  mkdir -p "$folder"
  echo "$1" >"$folder/myid"
  touch "$folder/initialize"
  printf '%s\n' 'server.1=127.0.0.1:2888:3888;2181' 'server.2=127.0.0.1:2889:3889;2182' >"$folder/members"
  printf '%s\n' "$(cat)" "$tls" "dataDir=$folder" "dynamicConfigFile=$folder/members" >"$folder/zoo.cfg"
  serve_in_ensemble "$folder/zoo.cfg" >"$folder/log" 2>&1 &
  servers+=($!)
}

reject() {
  grep -hv '^\s' /tmp/server-{2,1}/log | tail -n 6 >&2 || true
  fail "$1 with this image and these settings. No real server was given them"
}

# The trial's servers are on loopback, where no client checks their names.
check_names() {
  local names host hosts=("$service") ordinal
  names=$(sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/{p;/END CERTIFICATE/q}' /etc/tls/server.pem |
    keytool -J-Xmx16m -J-XX:TieredStopAtLevel=1 -printcert | sed -n 's/^ *DNSName: //p')
  for ((ordinal = 0; ordinal < REPLICAS; ordinal++)); do hosts+=("$(host_of "$ordinal")"); done
  for host in "${hosts[@]}"; do
    grep -qixF -e "$host" -e "*.${host#*.}" <<<"$names" ||
      fail "SERVER_CERTIFICATE lacks the name $host. No real server was given it"
  done
}

((TLS_STAGE == 0)) || check_names
tls=$(server_tls_settings)
start 1 </etc/kplan/zoo.cfg
# The second shares the first one's memory and address, so it gets a small heap, and nothing that opens a further port.
own_options=$(grep -o -e '-Dzookeeper\.[^ ]*' -e '-Djava\.security\.[^ ]*' <<<"$SERVER_OPTIONS") || true
SERVER_OPTIONS="-Xmx48m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 $own_options" start 2 < <(
  grep -v -e '^metricsProvider\.' -e '^secureClientPort' /etc/kplan/zoo.cfg
  echo admin.enableServer=false
)

deadline=$((SECONDS + 120))
until status 127.0.0.1 Mode >/dev/null; do
  for server in "${servers[@]}"; do kill -0 "$server" 2>/dev/null || reject "ZooKeeper does not start"; done
  if grep -q 'Received fatal alert' /tmp/server-*/log; then reject "The servers refuse each other's TLS"; fi
  ((SECONDS < deadline)) || reject "The servers form no quorum"
  sleep 0.5
done
(write_and_read 127.0.0.1) || reject "Clients are not served"
echo "A trial ensemble served a client"
