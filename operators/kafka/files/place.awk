# Chooses replicas among brokers 0 to `brokers`-1, and prints "topic partition replicas" for each partition that must
# change. It replaces the replicas on other brokers, and with even=1 also evens out replicas and preferred leaders.
# Its own result needs no further change, which is what lets move.sh start again from what it sees.

function holds(p, broker, i) {
  for (i = 1; i <= factor[p]; i++) if (replica[p, i] == broker) return 1
  return 0
}

function count(p, i, change) {
  load[replica[p, i]] += change
  topic_load[topic_of[p], replica[p, i]] += change
  if (i == 1) leads[replica[p, i]] += change
}

function put(p, i, broker) {
  count(p, i, -1); replica[p, i] = broker; count(p, i, 1)
}

# How much more of this partition's topic broker a holds than broker b.
function topic_gap(p, a, b) { return topic_load[topic_of[p], a] - topic_load[topic_of[p], b] }

# Of the brokers without this partition, the one with least of its topic, and then with least in all.
function emptiest(p, broker, best, gap) {
  best = -1
  for (broker = 0; broker < brokers; broker++) {
    if (holds(p, broker)) continue
    gap = best < 0 ? 1 : topic_gap(p, best, broker)
    if (gap > 0 || (gap == 0 && load[best] > load[broker])) best = broker
  }
  return best
}

function spread_replicas(p, i, to, gap, moved) {
  for (p = 1; p <= NR; p++)
    for (i = factor[p]; i >= 1; i--) {
      if ((to = emptiest(p)) < 0) break
      gap = topic_gap(p, replica[p, i], to)
      if (gap > 1 || (gap == 1 && load[replica[p, i]] - load[to] > 1)) { put(p, i, to); moved = 1 }
    }
  return moved
}

function spread_leaders(p, i, old, swapped) {
  for (p = 1; p <= NR; p++)
    for (i = 2; i <= factor[p]; i++)
      if (leads[replica[p, 1]] - leads[replica[p, i]] > 1) {
        old = replica[p, 1]; put(p, 1, replica[p, i]); put(p, i, old); swapped = 1
      }
  return swapped
}

{
  topic_of[NR] = topic; number[NR] = partition; current[NR] = replicas
  factor[NR] = split(replicas, ids, ",")
  for (i = 1; i <= factor[NR]; i++) { replica[NR, i] = ids[i] + 0; count(NR, i, 1) }
}

END {
  for (p = 1; p <= NR; p++)
    for (i = 1; i <= factor[p]; i++)
      if (replica[p, i] >= brokers) put(p, i, emptiest(p))
  while (even && spread_replicas()) continue
  while (even && spread_leaders()) continue
  for (p = 1; p <= NR; p++) {
    chosen = replica[p, 1] ""
    for (i = 2; i <= factor[p]; i++) chosen = chosen "," replica[p, i]
    if (chosen != current[p] "") print topic_of[p], number[p], chosen
  }
}
