# Comes before each program that reads the table of partitions.awk, and names its columns.

function has(list, id) { return index("," list ",", "," id ",") > 0 }

function size(list, ids) { return list == "-" ? 0 : split(list, ids, ",") }

# Whether the partition has, or still has, a replica on a broker with this ID or a higher one.
function reaches(lowest, ids, i) {
  for (i = split(replicas "," removing, ids, ","); i > 0; i--)
    if (ids[i] != "-" && ids[i] + 0 >= lowest) return 1
  return 0
}

# A program reports the first partition that has a problem, and how many more do.
function report(problem) {
  if (problems++ == 0) first_problem = problem
}

function end_report() {
  if (problems > 0) print first_problem (problems > 1 ? " (and " (problems - 1) " more)" : "")
}

{
  topic = $1; partition = $2; leader = $3; replicas = $4; adding = $5; removing = $6
  in_sync = $7; min_in_sync = $8 + 0; throttled = $9 + 0
  name = topic "-" partition
  moving = adding != "-" || removing != "-"
}
