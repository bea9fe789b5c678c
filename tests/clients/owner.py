"""The owner of a server with OAuth, who runs it, pairs, and fills in the consent page as a browser would."""

import os
import re
import socket
import subprocess
import tempfile
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode, urlsplit


class OnlyLoopback(urllib.request.BaseHandler):
    def default_open(self, request):
        assert urlsplit(request.full_url).hostname in ("127.0.0.1", "localhost"), request.full_url


class Owner(ExitStack):
    """Runs `command` as a server for the length of a `with`. Its public address is its own, unless `base` is given."""

    def __init__(self, command, variables, base=None):
        assert os.environ.get("ISOLATED_NETWORK"), "Sign in only without a network: use tests/hosts/isolate."
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.base = base or f"http://{self.address}"
        self.url = f"{self.base}/mcp"
        home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        own = {"HOME": str(home), "CALDAV_HISTORY_DIR": str(home / "history"), "CALDAV_HTTP_URL": self.base}
        self.command, self.variables = command, {"TZ": "UTC"} | variables | own
        self.approvals = 0
        self.start()
        self.callback(self.stop)

    def start(self):
        command = [*self.command, "serve", "--http", self.address]
        self.process = subprocess.Popen(command, env=self.variables, stderr=subprocess.PIPE, text=True)
        line = self.process.stderr.readline()
        assert "is serving" in line, line

    def stop(self):
        self.process.terminate()
        log = self.process.communicate()[1]
        assert self.process.returncode == 0, log

    def restart(self):
        self.stop()
        self.start()

    def run(self, *arguments):
        return subprocess.run([*self.command, *arguments], env=self.variables, check=True, capture_output=True, text=True).stdout

    def pair(self, *options):
        return re.search(r"(\w{4}-){3}\w{4}", self.run("pair", *options))[0]

    def grants(self):
        """The ids of the grants."""
        return [line.split()[0] for line in self.run("grants").splitlines()[1:]]

    def approve(self, address):
        """Opens the address that a client gave, enters a new code, and follows the redirect to the client."""
        browser = urllib.request.build_opener(OnlyLoopback, urllib.request.ProxyHandler({}))
        with browser.open(address) as page:
            assert b'name="pairing_code"' in page.read()
        self.approvals += 1
        browser.open(page.url, urlencode({"pairing_code": self.pair()}).encode()).close()
