#!/bin/bash
# started.sh SERVER: whether this pod has read the whole topic, and serves a client.
set -euo pipefail
# shellcheck source=shared/api.sh source-path=SCRIPTDIR
. "${0%/*}/api.sh"

address=127.0.0.1
[[ $POD_IP != *:* ]] || address=::1

patience=0
soon '^200' GET /config
# Karapace answers before it has read the topic; Confluent does not.
[[ $1 != karapace ]] || soon '^200.*"schema_registry_ready": *true' GET /_health

# A registry that someone has put in read-only or import mode must still be able to start.
# This pod has accepted the login, so a 401 comes from an older leader, which has other passwords until it is replaced.
patience=5
try_schema '^422.*42205|^401'
