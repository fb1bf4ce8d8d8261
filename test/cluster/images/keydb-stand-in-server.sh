#!/bin/sh
# Checks the settings that only KeyDB has, and runs Valkey without them.
# Each replicaof becomes a disabled user named peer:HOST, which is where keydb-stand-in-cli.sh keeps the links.
set -eu

awk '
  function refuse(reason) { print reason >"/dev/stderr"; exit 1 }
  $1 ~ /^(enable-motd|active-replica|multi-master|server-threads)$/ { setting[$1] = $2; next }
  $1 == "replicaof" {
    if (setting["active-replica"] setting["multi-master"] != "yesyes") refuse("replicaof comes before multi-master")
    $0 = "user peer:" $2 " off"
  }
  $1 == "user" { gsub(/ -(rreplay|keydb\.cron)/, "") }
  $1 == "user" && $2 == "default" { $0 = $0 " +acl|users" }
  { print }
  END { if (setting["enable-motd"] != "no") refuse("KeyDB would call out for its message of the day") }
' "$1" >/tmp/valkey.conf
exec valkey-server /tmp/valkey.conf
