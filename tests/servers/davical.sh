#!/usr/bin/env bash
# DAViCal on 127.0.0.1:PORT, state in DIR. Run as root. Logins alice / secret and bob / secret.
# Scheduling works between alice@example.test and bob@example.test; no mail can leave.
# Calendars: /caldav.php/NAME/work/ and .../home/. PostgreSQL listens only on a socket in DIR.
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

need_packages davical php-cli php-pgsql php-xml postgresql

start_postgres postgres

if ! psql davical -c '' 2>/dev/null; then
  /usr/share/davical/dba/create-database.sh davical secret >create.log
  psql --quiet -v ON_ERROR_STOP=1 davical <<'SQL'
INSERT INTO usr (username, password, fullname, email)
  SELECT name, '**secret', initcap(name), name || '@example.test' FROM unnest(ARRAY['alice', 'bob']) name;
INSERT INTO principal (type_id, user_no, displayname, default_privileges)
  SELECT 1, user_no, fullname, privilege_to_bits(ARRAY['read-free-busy', 'schedule-deliver'])
  FROM usr WHERE username <> 'admin';
INSERT INTO collection (user_no, parent_container, dav_name, dav_displayname, dav_etag, is_calendar, resourcetypes, created, modified)
  SELECT user_no, format('/%s/', username), format('/%s/%s/', username, name), initcap(name), md5(name), true,
    '<DAV::collection/><urn:ietf:params:xml:ns:caldav:calendar/>', now(), now()
  FROM usr, unnest(ARRAY['work', 'home']) name WHERE username <> 'admin';
SQL
fi

# Stands in for the rewrite rules of the Apache site that DAViCal ships.
cat >router.php <<'PHP'
<?php
$path = rawurldecode(parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH));
$_SERVER['SCRIPT_NAME'] = '/caldav.php';
$_SERVER['PATH_INFO'] = preg_replace('{^/caldav\.php}', '', $path);
chdir($_SERVER['DOCUMENT_ROOT']);
require 'caldav.php';
PHP

php -q -d display_errors=0 -d error_log="$dir/php.log" -d sendmail_path=/bin/false -d allow_url_fopen=0 \
  -S "127.0.0.1:$port" -t /usr/share/davical/htdocs "$dir/router.php" &
announce /caldav.php/ /caldav.php/alice/
