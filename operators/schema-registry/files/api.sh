#!/bin/bash
# Calls the registry at REGISTRY_HOST, in bash alone because not every image has curl.
#   api.sh started SERVER        whether a new pod has read the whole topic, and serves a client
#   api.sh caught-up             the first of these, for Karapace's pods of package 1.0.0 while they are replaced
#   api.sh compatibility LEVEL   stores the global level and reads it back
#   api.sh validate              registers a schema, reads it back and removes it
set -euo pipefail

patience=120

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
  local pattern=$1 deadline=$((SECONDS + patience)) reply
  shift
  until reply=$(request "$@" 2>&1) && [[ $reply =~ $pattern ]]; do
    if ((SECONDS > deadline)); then
      echo "$1 $2 answered: $reply" >&2
      exit 1
    fi
    sleep 1
  done
}

# Each pod has a subject of its own, or it could remove the schema that another is about to read.
subject=/subjects/kplan-validation-$HOSTNAME

# register [PATTERN of a refusal that is accepted]: sets id, which is empty after such a refusal.
register() {
  local schema='{\"type\":\"record\",\"name\":\"KplanValidation\",\"fields\":[]}'
  soon "^200.*\"id\" *: *([0-9]+)${1:+|$1}" POST "$subject/versions" "{\"schema\":\"$schema\"}"
  id=${BASH_REMATCH[1]}
}

read_and_remove() {
  soon '^200.*KplanValidation' GET "/schemas/ids/$id"
  soon '^(200|404)' DELETE "$subject"
  soon '^(200|404)' DELETE "$subject?permanent=true"
}

# Karapace answers before it has read the topic; Confluent does not.
caught_up() {
  [[ $(request GET /_health) =~ ^200.*\"schema_registry_ready\":\ *true ]]
}

case $1 in
  caught-up) caught_up ;;
  started)
    patience=5
    [[ $(request GET /config) == 200* ]]
    [[ $2 != karapace ]] || caught_up
    # A registry that someone has put in read-only or import mode must still be able to start.
    register '^422.*42205'
    [[ -z $id ]] || read_and_remove
    ;;
  compatibility)
    soon '^200' PUT /config "{\"compatibility\":\"$2\"}"
    soon "^200.*\"compatibilityLevel\" *: *\"($2)\"" GET /config
    echo "LEVEL=${BASH_REMATCH[1]}" >/dev/termination-log
    ;;
  validate)
    register
    read_and_remove
    echo "SCHEMA_ID=$id" >/dev/termination-log
    ;;
esac
