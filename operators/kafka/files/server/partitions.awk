# Turns `kafka-topics.sh --describe` into a table with a row for each partition:
#   topic partition leader replicas adding removing in-sync min-in-sync throttled
# Lists are separated by commas, and "-" when empty. During a move, "replicas" is where the partition is going.
# Fails unless it saw as many partitions as were announced, so that a bad answer never reads as "no partitions".

function field(name, i, value) {
  for (i = 1; i <= NF; i++)
    if (index($i, name ":") == 1) {
      value = substr($i, length(name) + 2)
      gsub(/ /, "", value)
      if (value != "") return value
    }
  return "-"
}

function without(list, unwanted, ids, count, i, kept) {
  count = split(list, ids, ",")
  for (i = 1; i <= count; i++)
    if (!index("," unwanted ",", "," ids[i] ",")) kept = kept "," ids[i]
  return substr(kept, 2)
}

BEGIN { FS = "\t" }

field("PartitionCount") != "-" {
  announced += field("PartitionCount")
  configs = "," field("Configs")
  min_in_sync = match(configs, /,min\.insync\.replicas=[0-9]+/) ? substr(configs, RSTART + 21, RLENGTH - 21) : 1
  throttled = configs ~ /\.throttled\.replicas=[0-9]/
  next
}

field("Partition") != "-" && field("Replicas") != "-" {
  removing = field("Removing Replicas")
  print field("Topic"), field("Partition"), field("Leader"), without(field("Replicas"), removing),
    field("Adding Replicas"), removing, field("Isr"), min_in_sync, throttled
  seen++
  next
}

/Topic/ { unknown = 1 }

END { exit unknown || seen != announced }
