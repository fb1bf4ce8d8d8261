#!/usr/bin/env bash
# shellcheck source-path=SCRIPTDIR source=backups.sh
source /etc/kplan/backups.sh

list_backups "$FROM"
report "BACKUPS=$BACKUPS"
