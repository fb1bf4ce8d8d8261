#!/bin/bash
# topics.sh TOPIC...: creates each topic or brings it into shape, and deletes none. An argument is a line with
# "name partitions replicas" (0 leaves a number to Kafka), and then a line with key=value for each setting.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source "${0%/*}/common.sh"

# Sets name, partitions, factor and settings from an argument, and has_partitions and has_factor from the cluster.
look_at() {
  read -r name partitions factor <<<"$1"
  mapfile -t settings < <(sed '1d; /^$/d' <<<"$1")
  # Joining "" makes awk compare as text, or the topics 1 and 01 would be the same.
  read -r has_partitions has_factor < <(awk -v "name=$name" \
    '$1 "" == name "" { count++; factor = split($4, ids, ",") } END { print count + 0, factor + 0 }' "$work/partitions")
}

create() {
  local options=() setting
  ((partitions == 0)) || options+=(--partitions "$partitions")
  ((factor == 0)) || options+=(--replication-factor "$factor")
  for setting in "${settings[@]}"; do options+=(--config "$setting"); done
  admin topics --create --topic "$name" "${options[@]}"
  echo "$name: created"
}

configure() {
  local changes=() surplus
  # A throttle belongs to a move that is under way, not to the topic's settings.
  awk -v "header=Dynamic configs for topic $name are:" '/^[^ ]/ { inside = $0 == header; next }
    inside && !/\.throttled\.replicas=/ { sub(/^ +/, ""); sub(/ sensitive=.*/, ""); print }' "$work/configs" | sort >"$work/has"
  printf '%s\n' "${settings[@]}" | sed '/^$/d' | sort >"$work/wants"
  if cmp -s "$work/has" "$work/wants"; then return; fi

  surplus=$(awk -F= 'FILENAME ~ /wants$/ { wanted[$1]; next } !($1 in wanted) { printf "%s%s", (count++ ? "," : ""), $1 }' \
    "$work/wants" "$work/has")
  as_properties <"$work/wants" >"$work/topic.properties"
  [[ ! -s $work/wants ]] || changes+=(--add-config-file "$work/topic.properties")
  [[ -z $surplus ]] || changes+=(--delete-config "$surplus")
  admin configs --entity-type topics --entity-name "$name" --alter "${changes[@]}"
  echo "$name: configured${surplus:+, without $surplus}"
}

read_partitions
existing=0
for topic in "$@"; do
  look_at "$topic"
  ((has_partitions > 0)) || continue
  existing=1
  if ((partitions > 0 && partitions < has_partitions)); then
    refuse "Topic $name has $has_partitions partitions, and Kafka cannot reduce them to $partitions. No topic was changed."
  fi
  if ((factor > 0 && factor != has_factor)); then
    refuse "Topic $name has $has_factor replicas, not $factor. Change that with kafka-reassign-partitions.sh first. No topic was changed."
  fi
done

if ((existing)); then
  admin configs --entity-type topics --describe
  mv "$work/out" "$work/configs"
fi

for topic in "$@"; do
  look_at "$topic"
  if ((has_partitions == 0)); then
    create
    continue
  fi
  if ((partitions > has_partitions)); then
    # --alter takes the name as a pattern.
    admin topics --alter --topic "${name//./\\.}" --partitions "$partitions"
    echo "$name: grown from $has_partitions to $partitions partitions"
  fi
  configure
done
echo "Topics in shape: $#"
