#!/bin/bash
# Calls the registry at REGISTRY_HOST, in bash alone because not every image has curl.
#   api.sh caught-up             whether Karapace has read the whole topic
#   api.sh compatibility LEVEL   stores the global level and reads it back
#   api.sh validate              registers a schema, reads it back and removes it
set -euo pipefail

# request METHOD PATH [JSON]: prints the status and the body. With HTTP/1.0 no body is chunked.
request() (
  body=${3:-}
  exec 3<>"/dev/tcp/${REGISTRY_HOST:-127.0.0.1}/8081" || exit 1
  printf '%s\r\n' "$1 $2 HTTP/1.0" "Host: ${REGISTRY_HOST:-127.0.0.1}:8081" \
    'Content-Type: application/vnd.schemaregistry.v1+json' "Content-Length: ${#body}" '' >&3
  printf %s "$body" >&3
  IFS= read -r -d '' -t 20 response <&3 || true
  echo "${response:9:3} ${response#*$'\r\n\r\n'}"
)

# soon PATTERN METHOD PATH [JSON]: repeats, because a registry takes no writes during an election,
# and a follower answers from what it has read so far. The match stays in BASH_REMATCH.
soon() {
  local pattern=$1 deadline=$((SECONDS + 120)) reply
  shift
  until reply=$(request "$@" 2>&1) && [[ $reply =~ $pattern ]]; do
    if ((SECONDS > deadline)); then
      echo "$1 $2 answered: $reply" >&2
      exit 1
    fi
    sleep 1
  done
}

case $1 in
  caught-up)
    [[ $(request GET /_health) =~ ^200.*\"schema_registry_ready\":\ *true ]]
    ;;
  compatibility)
    soon '^200' PUT /config "{\"compatibility\":\"$2\"}"
    soon "^200.*\"compatibilityLevel\" *: *\"($2)\"" GET /config
    echo "LEVEL=${BASH_REMATCH[1]}" >/dev/termination-log
    ;;
  validate)
    subject=/subjects/kplan-validation
    schema='{\"type\":\"record\",\"name\":\"KplanValidation\",\"fields\":[]}'
    soon '^200.*"id" *: *([0-9]+)' POST $subject/versions "{\"schema\":\"$schema\"}"
    id=${BASH_REMATCH[1]}
    soon '^200.*KplanValidation' GET "/schemas/ids/$id"
    soon '^(200|404)' DELETE $subject
    soon '^(200|404)' DELETE "$subject?permanent=true"
    echo "SCHEMA_ID=$id" >/dev/termination-log
    ;;
esac
