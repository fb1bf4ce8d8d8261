#!/bin/sh
# Starts a throw-away server, so that a bad image or setting fails before a real one is replaced.
set -eu

cd /tmp
printf '%s\n' "$SETTINGS" "user probe off $CLIENT_COMMANDS" 'port 0' 'unixsocket /tmp/socket' >server.conf
"$SERVER-server" /tmp/server.conf >server.log 2>&1 &
pid=$!
until [ "$("$SERVER-cli" -s /tmp/socket PING 2>&1)" = PONG ]; do
  if ! kill -0 "$pid" 2>/dev/null; then
    cat server.log >&2
    exit 1
  fi
  sleep 0.2
done
"$SERVER-cli" -s /tmp/socket SHUTDOWN NOSAVE
