# shellcheck shell=bash
# Installs the official MCP clients, and puts them where clients.py finds them.

# shellcheck source=tests/servers/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/../servers/install.sh"

# need_npm DIRECTORY PACKAGE@VERSION...
need_npm() {
  command -v npm >/dev/null || need_packages npm
  [[ -e $1/installed && $(<"$1/installed") == "${*:2}" ]] || {
    npm install --prefix "$1" --silent --no-audit --no-fund --ignore-scripts --save-exact "${@:2}"
    echo "${*:2}" >"$1/installed"
  }
}

need_python mcp 'mcp==2.4.1'
need_npm "$target/npm" @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0
export NODE_PATH=$target/npm/node_modules

# isolated COMMAND...: runs it where the only network is loopback, as every sign-in with OAuth is run.
isolated() {
  need_packages iproute2 util-linux
  local isolate=$root/tests/hosts/isolate
  "$isolate" true || { echo "Signing in is tested only in user namespaces, which cannot be made here." >&2; return 77; }
  "$isolate" "PATH=$PATH" "NODE_PATH=$NODE_PATH" "PYTHONPATH=$root/tests/clients" "CARGO_TARGET_DIR=$target" "$@"
}
