#!/bin/bash
# compatibility.sh LEVEL: stores the global level and reads it back.
set -euo pipefail
# shellcheck source=../shared/api.sh source-path=SCRIPTDIR
. "${0%/*}/api.sh"

soon '^200' PUT /config "{\"compatibility\":\"$1\"}"
soon "^200.*\"compatibilityLevel\" *: *\"($1)\"" GET /config
echo "LEVEL=${BASH_REMATCH[1]}" >/dev/termination-log
