#!/usr/bin/env bash
# Radicale on 127.0.0.1:PORT, state in DIR. Login alice / secret. No scheduling.
# Calendars: /alice/work/ and /alice/home/ (made at the first login).
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

need_python radicale 'radicale==3.9.*'

calendar() {
  printf '{"tag": "VCALENDAR", "D:displayname": "%s", "ICAL:calendar-color": "%s", %s}' \
    "$1" "$2" '"C:supported-calendar-component-set": "VEVENT,VTODO,VJOURNAL"'
}

echo 'alice:secret' >"$dir/users"
cat >"$dir/config" <<CONFIG
[server]
hosts = 127.0.0.1:$port
[auth]
type = htpasswd
htpasswd_filename = $dir/users
htpasswd_encryption = plain
delay = 0
[storage]
filesystem_folder = $dir/collections
predefined_collections = {"work": $(calendar Work '#3366CCFF'), "home": $(calendar Home '#33AA55FF')}
[logging]
level = warning
CONFIG

radicale --config "$dir/config" &
announce / /alice/
