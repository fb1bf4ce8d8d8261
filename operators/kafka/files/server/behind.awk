# Reports the partitions on which `broker` has yet to catch up. A move that is under way does not count.

has(replicas, broker) && !has(adding, broker) && !has(in_sync, broker) {
  report("broker " broker " is not yet in sync for partition " name)
}

END { end_report() }
