# shellcheck shell=bash
# What the scripts `NAME.sh PORT DIR` share. Each runs one server on 127.0.0.1:PORT with its state in DIR,
# writes the variables that describe it to DIR/ready once it answers, and stops on SIGTERM.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

port=${1:?usage: $0 PORT DIR}
mkdir -p "${2:?usage: $0 PORT DIR}"
dir=$(realpath "$2")
cd "$dir"
rm -f ready
origin=http://127.0.0.1:$port
stop_signal=TERM
need_packages curl

stop() {
  local running
  mapfile -t running < <(jobs -pr)
  ((${#running[@]} == 0)) || kill "-$stop_signal" "${running[@]}"
  wait 2>/dev/null
  [[ ! -e db/postmaster.pid ]] || pg_ctl stop --mode immediate
}
trap stop EXIT
trap exit TERM INT

pg_ctl() {
  runuser -u "$PGUSER" -- "$(pg_config --bindir)/pg_ctl" --silent -D "$dir/db" "$@"
}

# start_postgres USER: a cluster of its own, which listens only on a socket in DIR.
start_postgres() {
  export PGHOST=$dir PGUSER=$1
  chown "$PGUSER" .
  [[ -d db ]] || pg_ctl init -o '--auth=trust --encoding=UTF8 --no-locale --no-sync'
  pg_ctl start -l postgres.log -o "-h '' -k '$dir' -F"
}

# dav USER METHOD PATH: waits for a server that is still starting.
dav() {
  curl --silent --fail --output /dev/null --noproxy '*' --insecure "--${AUTH:-basic}" --user "$1:secret" \
    --retry 30 --retry-delay 1 --retry-connrefused --request "$2" --header 'Depth: 0' "$origin$3"
}

# make_calendars USER HOME_PATH
make_calendars() {
  local calendar
  for calendar in work home; do
    dav "$1" PROPFIND "$2$calendar/" || dav "$1" MKCALENDAR "$2$calendar/"
  done
}

# announce PATH_TO_CONFIGURE HOME_PATH [VARIABLE=VALUE...]: follows the command that starts the server in the background.
announce() {
  local server=$!
  dav alice PROPFIND "$2work/"
  printf '%s\n' "CALDAV_URL=$origin$1" CALDAV_USERNAME=alice CALDAV_PASSWORD=secret \
    "SCENARIO_HOME=$origin$2" "${@:3}" >ready.part
  mv ready.part ready
  wait "$server"
}
