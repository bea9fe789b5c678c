#!/usr/bin/env bash
# SOGo on 127.0.0.1:PORT, state in DIR. Run as root. Logins alice / secret and bob / secret.
# Scheduling works between alice@example.test and bob@example.test; mail notifications are off.
# Calendars: /SOGo/dav/NAME/Calendar/work/ and .../home/, beside SOGo's own personal/. No journals.
# PostgreSQL and memcached listen only on sockets in DIR.
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

need_packages sogo postgresql memcached

as_sogo=(setpriv --reuid sogo --regid sogo --init-groups)
# sogod takes half a minute to notice SIGTERM, and keeps all its state in PostgreSQL.
stop_signal=KILL
start_postgres sogo
psql --quiet postgres <<'SQL'
CREATE TABLE IF NOT EXISTS users AS
  SELECT name AS c_uid, name AS c_name, 'secret' AS c_password, initcap(name) AS c_cn, name || '@example.test' AS mail
  FROM unnest(ARRAY['alice', 'bob']) name;
SQL

"${as_sogo[@]}" memcached -s "$dir/memcached.sock" &

# Arguments override the packaged configuration, which points at the machine's own database and mail server.
db=postgresql://sogo:none@${dir//\//%2F}/postgres
"${as_sogo[@]}" sogod -WONoDetach YES -WOUseWatchDog NO -WOPort "127.0.0.1:$port" \
  -WOPidFile "$dir/sogo.pid" -WOLogFile "$dir/sogo.log" -SOGoMemcachedHost "$dir/memcached.sock" \
  -SOGoProfileURL "$db/profiles" -OCSFolderInfoURL "$db/folders" \
  -OCSSessionsFolderURL "$db/sessions" -OCSEMailAlarmsFolderURL "$db/alarms" \
  -SOGoUserSources "({type = sql; id = users; viewURL = \"$db/users\"; canAuthenticate = YES; isAddressBook = YES; userPasswordAlgorithm = none;})" \
  -SOGoMailDomain example.test -SOGoAppointmentSendEMailNotifications NO \
  -SOGoMailingMechanism sendmail -SOGoSendmailPath /bin/false -SOGoMailSpoolPath "$dir/spool" &

for user in alice bob; do
  make_calendars "$user" "/SOGo/dav/$user/Calendar/"
done
announce /SOGo/dav/ /SOGo/dav/alice/Calendar/
