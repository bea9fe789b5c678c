# shellcheck shell=bash
# What `run` and `demo` both need: the npm packages and the debug binary.
# shellcheck source=tests/servers/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/../servers/install.sh"

cd "$root/tests/view" || exit
command -v npm >/dev/null || need_packages npm
npm ls &>/dev/null || npm install --loglevel error --no-audit --no-fund --ignore-scripts
PATH=$PWD/node_modules/.bin:$PATH
cargo build --quiet --manifest-path "$root/Cargo.toml"
export VIEW_BINARY=$target/debug/caldav-mcp
