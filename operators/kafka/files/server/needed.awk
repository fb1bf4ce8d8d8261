# Reports the partitions that cannot do without `broker` at present.

has(in_sync, broker) {
  # A partition with no replica to spare would hold a roll for ever, so all of its other replicas are enough.
  needed = min_in_sync < size(replicas) ? min_in_sync : size(replicas) - 1
  if (size(in_sync) - 1 < needed)
    report("partition " name " needs " needed " in sync without broker " broker ", and has only " in_sync)
}

END { end_report() }
