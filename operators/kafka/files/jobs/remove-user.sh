#!/bin/bash
# remove-user.sh NAME: takes a login away.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"

try_admin configs --entity-type users "--entity-name=$1" --alter --delete-config SCRAM-SHA-512 ||
  grep -q 'does not exist' "$work/out" "$work/err" || tool_failed configs
echo "$1: removed"
