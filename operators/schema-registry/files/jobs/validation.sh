#!/bin/bash
# Registers a schema through the Service, reads it back and removes it.
set -euo pipefail
# shellcheck source=../shared/api.sh source-path=SCRIPTDIR
. "${0%/*}/api.sh"

try_schema ''
echo "SCHEMA_ID=$id" >/dev/termination-log
