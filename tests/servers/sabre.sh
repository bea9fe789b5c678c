#!/usr/bin/env bash
# Debian's sabre/dav (1.8) on 127.0.0.1:PORT, state in DIR. Login alice / secret.
# Basic authentication, or Digest (Baikal's default) with AUTH=digest. No scheduling, no sync tokens.
# Calendars: /dav.php/calendars/alice/work/ and .../home/, laid out as in Baikal.
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

need_packages php-cli php-sqlite3 php-xml php-mbstring php-sabre-dav

[[ -f db.sqlite ]] || php -r '(new PDO("sqlite:db.sqlite"))->exec(stream_get_contents(STDIN));' <<'SQL'
CREATE TABLE users (id INTEGER PRIMARY KEY, username TEXT, digesta1 TEXT);
CREATE TABLE principals (id INTEGER PRIMARY KEY, uri TEXT, email TEXT, displayname TEXT, vcardurl TEXT);
CREATE TABLE groupmembers (id INTEGER PRIMARY KEY, principal_id INTEGER, member_id INTEGER);
CREATE TABLE calendars (id INTEGER PRIMARY KEY, principaluri TEXT, displayname TEXT, uri TEXT, ctag INTEGER,
  description TEXT, calendarorder INTEGER, calendarcolor TEXT, timezone TEXT, components TEXT, transparent BOOL);
CREATE TABLE calendarobjects (id INTEGER PRIMARY KEY, calendardata BLOB, uri TEXT, calendarid INTEGER,
  lastmodified INTEGER, etag TEXT, size INTEGER, componenttype TEXT, firstoccurence INTEGER, lastoccurence INTEGER);
CREATE UNIQUE INDEX object_uri ON calendarobjects (calendarid, uri);
INSERT INTO users VALUES (1, 'alice', 'c348a74a66c646fe7293ceb943e99d27'); -- md5 of alice:sabre:secret
INSERT INTO principals VALUES (1, 'principals/alice', 'alice@example.test', 'Alice', NULL);
INSERT INTO calendars (principaluri, uri, displayname, calendarcolor, ctag, components) VALUES
  ('principals/alice', 'work', 'Work', '#3366CCFF', 1, 'VEVENT,VTODO,VJOURNAL'),
  ('principals/alice', 'home', 'Home', '#33AA55FF', 1, 'VEVENT,VTODO,VJOURNAL');
SQL

cat >router.php <<'PHP'
<?php
if (!str_starts_with($_SERVER['REQUEST_URI'], '/dav.php/')) {
    if ($_SERVER['REQUEST_URI'] === '/.well-known/caldav') header('Location: /dav.php/', true, 302);
    else http_response_code(404);
    exit;
}
require 'Sabre/autoload.php';

class Basic extends Sabre\DAV\Auth\Backend\AbstractBasic {
    protected function validateUserPass($user, $password) { return [$user, $password] === ['alice', 'secret']; }
}

$db = new PDO('sqlite:db.sqlite');
$principals = new Sabre\DAVACL\PrincipalBackend\PDO($db);
$server = new Sabre\DAV\Server([
    new Sabre\CalDAV\Principal\Collection($principals),
    new Sabre\CalDAV\CalendarRootNode($principals, new Sabre\CalDAV\Backend\PDO($db)),
]);
$server->setBaseUri('/dav.php/');
$auth = getenv('AUTH') === 'digest' ? new Sabre\DAV\Auth\Backend\PDO($db) : new Basic();
$server->addPlugin(new Sabre\DAV\Auth\Plugin($auth, 'sabre'));
$server->addPlugin(new Sabre\DAVACL\Plugin());
$server->addPlugin(new Sabre\CalDAV\Plugin());
$server->exec();
PHP

# This old release raises deprecation notices on PHP 8; they must stay out of the responses.
php -q -d display_errors=0 -d 'error_reporting=E_ALL & ~E_DEPRECATED' -d error_log=php.log \
  -d date.timezone=UTC -S "127.0.0.1:$port" router.php &
announce /dav.php/ /dav.php/calendars/alice/
