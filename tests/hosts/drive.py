"""Makes calls in a host, and prints as JSON the declarations and the results that its model received.

    tests/hosts/run -- python3 tests/hosts/drive.py claude calls.json -- "$PWD/target/debug/caldav-mcp" --demo

CALLS.json is a list of {"tool": NAME, "arguments": {...}, "recall": {ARGUMENT: REGEX}}. A recalled argument is the last
match in the results so far, which is how a script passes on an id, a cursor or a token. The server is set up for
Radicale's account. Paths in COMMAND must be absolute.
"""

import argparse
import json
import re
from pathlib import Path

from account import LOGIN
from hosts import HOSTS
from session import Session, server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="for the server")
    parser.add_argument("--host-env", action="append", default=[], metavar="NAME=VALUE", help="for the host")
    parser.add_argument("--url", default="", help="COMMAND serves Streamable HTTP at this loopback URL")
    parser.add_argument("--bearer", default="", metavar="TOKEN", help="for the host to send to --url")
    parser.add_argument("--add", metavar="LINE", help="a shell line that adds the server to the host, as `calendar`")
    parser.add_argument("--requests", type=Path, metavar="FILE", help="save every request to the model here")
    parser.add_argument("host", choices=HOSTS)
    parser.add_argument("calls", type=Path, metavar="CALLS.json")
    parser.add_argument("command", nargs="+", metavar="COMMAND")
    options = parser.parse_args()
    variables, host_variables = (dict(pair.split("=", 1) for pair in pairs) for pairs in (options.env, options.host_env))

    results: list[str] = []
    with (
        server(options.command, LOGIN | variables, options.url, options.bearer) as entry,
        Session(options.host, None if options.add else entry, host_variables) as session,
    ):
        if options.add:
            session.run(options.add)
        session.start()
        for call in json.loads(options.calls.read_text()):
            seen = "\n".join(results)
            recalled = {name: re.findall(pattern, seen)[-1] for name, pattern in call.get("recall", {}).items()}
            results.append(session.call(call["tool"], **call.get("arguments", {}), **recalled))
    if options.requests:
        options.requests.write_text(json.dumps(session.script.requests, indent=1))
    print(json.dumps({"tools": session.script.tools, "results": results}, indent=1))


if __name__ == "__main__":
    main()
