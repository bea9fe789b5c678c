#!/usr/bin/env bash
# Cyrus on 127.0.0.1:PORT, state in DIR. Run as root. Logins alice / secret and bob / secret.
# Scheduling works between alice@example.test and bob@example.test; no mail can leave.
# Calendars: /dav/calendars/user/NAME/work/ and .../home/, beside Cyrus's own Default/.
# shellcheck source=tests/servers/common.sh
source "$(dirname "$0")/common.sh"

# Cyrus depends on a mail transport; unconfigured msmtp is one that delivers nothing.
[[ -e /usr/sbin/sendmail ]] || need_packages msmtp-mta
need_packages cyrus-caldav cyrus-imapd sasl2-bin libsasl2-modules

mkdir -p "$dir"/{config/{db,socket},spool,sieve}
cat >"$dir/imapd.conf" <<CONFIG
configdirectory: $dir/config
defaultpartition: default
partition-default: $dir/spool
sievedir: $dir/sieve
servername: example.test
defaultdomain: example.test
httpmodules: caldav
allowplaintext: yes
autocreate_quota: 0
sasl_pwcheck_method: auxprop
sasl_sasldb_path: $dir/sasldb
sasl_mech_list: PLAIN
sendmail: /bin/false
CONFIG
cat >"$dir/cyrus.conf" <<CONFIG
START {
  recover cmd="ctl_cyrusdb -C $dir/imapd.conf -r"
}
SERVICES {
  http cmd="httpd -C $dir/imapd.conf" listen="127.0.0.1:$port" proto="tcp4" prefork=1
  imap cmd="imapd -C $dir/imapd.conf" listen="$dir/imap.sock"
}
CONFIG
for user in alice bob; do
  echo secret | saslpasswd2 -p -c -f "$dir/sasldb" -u example.test "$user"
done
chown -R cyrus:mail "$dir"

/usr/lib/cyrus/bin/master -D -C "$dir/imapd.conf" -M "$dir/cyrus.conf" -p "$dir/master.pid" &

for user in alice bob; do
  # Calendars need a mailbox, which the first IMAP login creates.
  curl --silent --output /dev/null --retry 10 --retry-delay 1 --retry-all-errors \
    --user "$user:secret" --unix-socket "$dir/imap.sock" imap://localhost/
  make_calendars "$user" "/dav/calendars/user/$user/"
done
# While another request writes to the same account, Cyrus 3.6 can fail a delivery (SCHEDULE-STATUS 5.1) or drop the
# connection. The scenarios share their accounts, so they take turns.
announce / /dav/calendars/user/alice/ RUST_TEST_THREADS=1
