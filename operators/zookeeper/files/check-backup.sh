#!/usr/bin/env bash
# Runs before a restore stops anything.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /etc/kplan/common.sh

if [[ ! -f $BACKUP/SHA256SUMS ]]; then
  others=("${BACKUP%/*}"/*)
  names=${others[*]##*/}
  fail "there is no backup ${BACKUP##*/}. There are: ${names:-none}"
fi
cd "$BACKUP" || exit
sha256sum --check SHA256SUMS || fail "the backup ${BACKUP##*/} is damaged"
