# shellcheck shell=bash
# Calls the registry's API as a client, with the REGISTRY_* variables.

tls=/etc/registry-tls
# Where to connect, and for how many seconds to repeat a request.
address=$REGISTRY_HOST
patience=120

# An address as it stands in a URL.
bracketed() {
  if [[ $1 == *:* ]]; then echo "[$1]"; else echo "$1"; fi
}

# Prints the whole response. With HTTP/1.0 no body is chunked. Only TLS needs curl, which not every image has.
exchange() {
  local method=$1 path=$2 body=$3 headers=('Content-Type: application/vnd.schemaregistry.v1+json')
  [[ -z ${REGISTRY_TOKEN:-} ]] || headers+=("Authorization: Basic $REGISTRY_TOKEN")
  if [[ $REGISTRY_SCHEME == https ]]; then
    printf '%s\n' "${headers[@]}" |
      curl --silent --show-error --include --http1.0 --no-alpn --max-time 20 --noproxy '*' --cacert "$tls/ca.crt" \
        --connect-to "::$(bracketed "$address"):" --header @- --request "$method" ${body:+--data "$body"} \
        "https://$REGISTRY_HOST:8081$path"
    return
  fi
  local response
  exec 3<>"/dev/tcp/$address/8081" || return
  printf '%s\r\n' "$method $path HTTP/1.0" "Host: $REGISTRY_HOST:8081" "${headers[@]}" "Content-Length: ${#body}" '' >&3
  printf %s "$body" >&3
  IFS= read -r -d '' -t 20 response <&3 || true
  printf %s "$response"
}

# request METHOD PATH [JSON]: prints the status and the body.
request() {
  local response
  response=$(exchange "$1" "$2" "${3:-}") || return
  echo "${response:9:3} ${response#*$'\r\n\r\n'}"
}

# soon PATTERN METHOD PATH [JSON]: repeats, because a registry takes no writes during an election,
# and a follower answers from what it has read so far. The match stays in BASH_REMATCH.
soon() {
  local pattern=$1 deadline=$((SECONDS + patience)) reply
  shift
  until reply=$(request "$@" 2>&1) && [[ $reply =~ $pattern ]]; do
    if ((SECONDS >= deadline)); then
      echo "$1 $2 answered: $reply" >&2
      exit 1
    fi
    sleep 1
  done
}

# Each pod has a subject of its own, or it could remove the schema that another is about to read.
subject=/subjects/kplan-validation-$HOSTNAME

# try_schema [PATTERN of a refusal that is accepted]: registers a schema, reads it back and removes it.
# It sets id, which is empty after such a refusal.
try_schema() {
  local schema='{\"type\":\"record\",\"name\":\"KplanValidation\",\"fields\":[]}'
  soon "^200.*\"id\" *: *([0-9]+)${1:+|$1}" POST "$subject/versions" "{\"schema\":\"$schema\"}"
  id=${BASH_REMATCH[1]}
  [[ -n $id ]] || return 0
  soon '^200.*KplanValidation' GET "/schemas/ids/$id"
  soon '^(200|404)' DELETE "$subject"
  soon '^(200|404)' DELETE "$subject?permanent=true"
}
