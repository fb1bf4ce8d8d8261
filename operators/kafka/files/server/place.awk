# Chooses replicas among brokers 0 to `brokers`-1, and prints "topic partition replicas" for each partition that must
# change. It replaces the replicas on other brokers, and with even=1 also evens out replicas and preferred leaders.
# `racks` is a list of ID=RACK, or empty. Keeping a partition's replicas in different racks goes before evenness.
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

# How many of the partition's replicas, other than number i and those that leave, are in this broker's rack.
function neighbours(p, i, broker, j, found) {
  if (racks == "") return 0
  for (j = 1; j <= factor[p]; j++)
    if (j != i && replica[p, j] < brokers && rack[replica[p, j]] == rack[broker]) found++
  return found + 0
}

# The best other broker for replica i: it has the fewest neighbours, then least of the topic, then least in all.
function emptiest(p, i, broker, best, gap) {
  best = -1
  for (broker = 0; broker < brokers; broker++) {
    if (holds(p, broker)) continue
    gap = best < 0 ? 1 : neighbours(p, i, best) - neighbours(p, i, broker)
    if (gap == 0) gap = topic_gap(p, best, broker)
    if (gap > 0 || (gap == 0 && load[best] > load[broker])) best = broker
  }
  return best
}

function is_better(p, i, to, from, gap) {
  from = replica[p, i]
  gap = neighbours(p, i, from) - neighbours(p, i, to)
  if (gap != 0) return gap > 0
  gap = topic_gap(p, from, to)
  return gap > 1 || (gap == 1 && load[from] - load[to] > 1)
}

function spread_replicas(p, i, to, moved) {
  for (p = 1; p <= NR; p++)
    for (i = factor[p]; i >= 1; i--) {
      if ((to = emptiest(p, i)) < 0) break
      if (is_better(p, i, to)) { put(p, i, to); moved = 1 }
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

BEGIN {
  # Joining "" makes awk compare as text, or the racks 1 and 01 would be the same.
  for (i = split(racks, pairs, "[=,]") - 1; i > 0; i -= 2) rack[pairs[i]] = pairs[i + 1] ""
}

{
  topic_of[NR] = topic; number[NR] = partition; current[NR] = replicas
  factor[NR] = split(replicas, ids, ",")
  for (i = 1; i <= factor[NR]; i++) { replica[NR, i] = ids[i] + 0; count(NR, i, 1) }
}

END {
  for (p = 1; p <= NR; p++)
    for (i = 1; i <= factor[p]; i++)
      if (replica[p, i] >= brokers) put(p, i, emptiest(p, i))
  while (even && spread_replicas()) continue
  while (even && spread_leaders()) continue
  for (p = 1; p <= NR; p++) {
    chosen = replica[p, 1] ""
    for (i = 2; i <= factor[p]; i++) chosen = chosen "," replica[p, i]
    if (chosen != current[p] "") print topic_of[p], number[p], chosen
  }
}
