#!/usr/bin/env bash
# Xandikos on 127.0.0.1:PORT, state in DIR. Login alice / secret.
# It speaks HTTPS with a self-signed certificate: Xandikos checks passwords only over TLS.
# Calendars: /alice/calendars/work/ and /alice/calendars/home/.
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

need_packages openssl
need_python xandikos 'xandikos==0.4.*' cryptography
origin=https://127.0.0.1:$port

calendars=$dir/data/alice/calendars
if [[ ! -d $calendars ]]; then
  mkdir -p "$calendars"
  xandikos create-collection -d "$calendars" --type calendar --name work --displayname Work --color '#3366CC'
  xandikos create-collection -d "$calendars" --type calendar --name home --displayname Home --color '#33AA55'
fi
echo "alice:{SHA}$(printf secret | openssl sha1 -binary | base64)" >"$dir/users"

xandikos serve --directory "$dir/data" --state-dir "$dir/state" \
  --listen-address 127.0.0.1 --port "$port" --no-detect-systemd \
  --current-user-principal /alice/ --autocert --htpasswd "$dir/users" --imip-send off &
announce / /alice/calendars/ CALDAV_INSECURE_TLS=true
