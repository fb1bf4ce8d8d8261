#!/bin/bash
# Writes the value of this node's label LABEL to /tmp/rack. It runs before the broker, which has no token.
set -euo pipefail
api=/etc/kplan/api
host=$KUBERNETES_SERVICE_HOST
[[ $host != *:* ]] || host="[$host]"

fail() {
  printf '%s\n' "$@" | tee /dev/termination-log
  exit 1
}

answer=$(curl --silent --show-error --max-time 20 --retry 5 --retry-all-errors --noproxy '*' --cacert "$api/ca.crt" \
  --header @- --write-out '\n%{http_code}' "https://$host:$KUBERNETES_SERVICE_PORT/api/v1/nodes/$NODE?pretty=true" \
  <<<"Authorization: Bearer $(<"$api/token")")
case ${answer##*$'\n'} in
  200) ;;
  403)
    fail "The ServiceAccount $ACCOUNT may not read the label $LABEL of its node. An administrator can allow that with:" \
      "kubectl create clusterrole get-nodes --verb=get --resource=nodes" \
      "kubectl create clusterrolebinding $ACCOUNT --clusterrole=get-nodes --serviceaccount=$ACCOUNT"
    ;;
  *) fail "Cannot read the node $NODE: $answer" ;;
esac

# A label's key and value hold no quotes, and the server prints each label on a line of its own.
rack=$(awk -F '"' -v "label=$LABEL" '/^    "labels": [{]$/ { inside = 1; next } /^    [}]/ { inside = 0 }
  inside && $2 == label { print $4 }' <<<"$answer")
[[ -n $rack ]] || fail "The node $NODE has no value for the label $LABEL."
echo "$rack" >/tmp/rack
