"""The binary and nginx, each on a loopback port for the length of a `with`."""

import re
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

TOKEN = secrets.token_hex(32)
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0, f"{command[0]} ended with {process.returncode}"


@contextmanager
def serving(command, variables):
    """Yields the address."""
    options = {"env": {"TZ": "UTC"} | variables | {"CALDAV_HTTP_TOKEN": TOKEN}, "stderr": subprocess.PIPE, "text": True}
    with running([*command, "serve", "--http", "127.0.0.1:0"], **options) as process:
        line = process.stderr.readline()
        address = re.search(r"http://(.+)/mcp", line)
        assert address, line
        yield address[1]


@contextmanager
def nginx(server_block):
    """`server_block` makes the configuration for an address to listen on, which is yielded."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    with tempfile.TemporaryDirectory() as directory:
        paths = "".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
        # In a user namespace there is no other user than root.
        main = "user root; daemon off; master_process off; pid pid; error_log stderr crit; events {}"
        Path(directory, "conf").write_text(f"{main} http {{ access_log off; {paths} {server_block(f'{host}:{port}')} }}")
        with running(["/usr/sbin/nginx", "-p", directory, "-c", "conf", "-e", "stderr"]) as process:
            # It writes this once it listens.
            while not Path(directory, "pid").exists():
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.02)
            yield f"{host}:{port}"
