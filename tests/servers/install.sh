# shellcheck shell=bash
# Installs what a test needs, once: Debian packages system-wide, Python packages under target/.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
target=${CARGO_TARGET_DIR:-$root/target}

need_packages() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]] || (
    # A policy that refuses keeps the packages from starting their system-wide daemons.
    policy=/usr/sbin/policy-rc.d
    [[ -e $policy ]] || { trap 'rm "$policy"' EXIT; install <(printf '#!/bin/sh\nexit 101\n') "$policy"; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 \
      --no-install-recommends --no-upgrade "$@"
  )
}

# need_python NAME REQUIREMENT...: puts a virtual environment that has them first on PATH.
need_python() {
  local venv=$target/venvs/$1
  shift
  # A virtual environment holds its own path, so one that was copied elsewhere is made again.
  local stamp="$venv $*"
  if [[ ! -e $venv/installed || $(<"$venv/installed") != "$stamp" ]]; then
    need_packages python3-venv
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$stamp" >"$venv/installed"
  fi
  PATH=$venv/bin:$PATH
}
