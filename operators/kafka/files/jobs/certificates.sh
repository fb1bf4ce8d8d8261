# shellcheck shell=bash disable=SC2154
# What a trial checks of the certificates before it starts a server. Sourced after common.sh.

# describe FILE: prints what certificates.awk does.
describe() {
  "${JAVA_HOME:+$JAVA_HOME/bin/}keytool" -J-Duser.language=en -J-Duser.timezone=UTC -J-XX:TieredStopAtLevel=1 \
    -printcert -file "$1" >"$work/printed" 2>&1 || refuse "${1##*/} in TLS_SECRET holds no certificate in PEM form." >&2
  awk -f "$scripts/certificates.awk" "$work/printed"
}

# Each of these reads the description of tls.crt from the file that it is given.
check_dates() {
  local now from until
  now=$(date -u +%Y-%m-%dT%H:%M:%S)
  read -r _ from until < <(grep '^valid ' "$1")
  [[ ! $now > $until ]] || refuse "The servers' certificate expired at ${until}Z."
  [[ ! $now < $from ]] || refuse "The servers' certificate is not valid before ${from}Z."
}

# check_names FILE HOST...
check_names() {
  local names host name missing=()
  mapfile -t names < <(sed -n 's/^name 1 //p' "$1")
  for host in "${@:2}"; do
    for name in "${names[@]}"; do
      # A star stands for the first label only.
      # shellcheck disable=SC2053
      [[ ${host%%.*} != ${name%%.*} || ${host#*.} != "${name#*.}" ]] || continue 2
    done
    missing+=("$host")
  done
  ((${#missing[@]} == 0)) ||
    refuse "The servers' certificate does not name ${missing[*]:0:3}${missing[3]:+ and more}. It names: ${names[*]:-nothing}."
}

# Prints a short ID for each authority in ca.crt, in order.
authority_ids() {
  local kind owner
  describe /etc/kplan/tls/ca.crt | while read -r kind owner; do
    [[ $kind != owner ]] || sha256sum <<<"$owner" | cut -c 1-8
  done
}

# those_trusted_now ID...: prints the authorities in ca.crt, whose IDs these are, that the running servers trust too.
those_trusted_now() {
  awk -v "ids=$*" -v "trusted=,$TRUSTED_NOW," 'BEGIN { split(ids, id, " ") }
    /-BEGIN CERTIFICATE-/ { count++ }
    count && index(trusted, "," id[count] ",")' /etc/kplan/tls/ca.crt
}
