# Reads `kafka-metadata-quorum.sh describe --replication`. Prints why `node` cannot stop (moment=before) or is not
# back yet (moment=after), or nothing.

$1 == "NodeId" { for (i = 1; i <= NF; i++) column[$i] = i }

$NF == "Leader" || $NF == "Follower" { caught_up_at[$1] = $column["LastCaughtUpTimestamp"]; voters++ }

$NF == "Leader" { now = caught_up_at[$1] }

END {
  if (!now) { print "the controllers have no leader"; exit }
  for (id in caught_up_at) {
    # Two seconds is how long a voter goes without fetching before Kafka itself gives up on it.
    if (now - caught_up_at[id] > 2000) continue
    if (id == node) back = 1
    else others++
  }
  if (moment == "after" && !back) print "controller " node " has not caught up with the quorum"
  if (moment == "before" && voters > 1 && others * 2 <= voters)
    print "without controller " node ", only " (others + 0) " of " voters " would be caught up"
}
