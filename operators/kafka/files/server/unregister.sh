#!/bin/bash
# unregister.sh ID: makes the controllers forget a stopped broker, which would otherwise block finalising an upgrade.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "${0%/*}/common.sh"

try_admin cluster unregister --id "$1" || grep -q BrokerIdNotRegisteredException "$work/out" "$work/err" ||
  tool_failed cluster
