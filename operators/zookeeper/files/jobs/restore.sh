#!/usr/bin/env bash
# Puts what stage.sh has prepared in the place of server 0's data.
# shellcheck source-path=SCRIPTDIR source=../server/common.sh
source /etc/kplan/common.sh

replaced=/data/replaced
[[ -d $staged ]] || fail "no backup is staged"
if [[ -e $home ]]; then
  rm -rf "$replaced"
  mv -T "$home" "$replaced"
fi
mv -T "$staged" "$home"
sync /data
