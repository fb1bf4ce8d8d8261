#!/bin/bash
# Exits with 0 if this server has the certificates that were tried, and the Secrets still hold those.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

compare() {
  [[ -n $2 ]] || return 0
  # A mounted Secret can be a minute old.
  [[ $(digest_of "/etc/kplan/$1") == "$2" ]] ||
    not_yet "the Secret with the certificates has changed since it was tried: run the deploy plan again"
  [[ $(digest_of "$kept/$1") == "$2" ]] ||
    refuse "$POD_NAME started while the Secret held other certificates, and kept its earlier ones. Delete its pod, and resume."
}

compare tls "${TRIED_TLS:-}"
compare client-ca "${TRIED_CLIENT_CA:-}"
