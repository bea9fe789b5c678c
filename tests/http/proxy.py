"""nginx with TLS, as docs/remote.md shows it. Only its two addresses and the certificate's directory are replaced."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from processes import TOKEN, nginx

GUIDE = (Path(__file__).parents[2] / "docs/remote.md").read_text()
[SERVER_BLOCK] = re.findall(r"```nginx\n(.*?)```", GUIDE, re.DOTALL)
[NAME] = set(re.findall(r"CALDAV_HTTP_HOSTS[=:] ?([\w.]+)", GUIDE))


def make_certificate(directory):
    subject = ["-subj", f"/CN={NAME}", "-addext", f"subjectAltName=DNS:{NAME},IP:127.0.0.1"]
    files = ["-keyout", directory / "privkey.pem", "-out", directory / "fullchain.pem"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, *files], check=True, capture_output=True)
    return directory / "fullchain.pem"


@contextmanager
def documented(upstream, certificate):
    """Yields its address."""

    def server_block(address):
        text = SERVER_BLOCK
        places = {"listen 443": f"listen {address}", "127.0.0.1:8765": upstream}
        for shown, here in (places | {f"/etc/letsencrypt/live/{NAME}": str(certificate.parent)}).items():
            assert shown in text, shown
            text = text.replace(shown, here)
        return text

    with nginx(server_block) as address:
        check_guards(address, certificate)
        yield address


def check_guards(address, certificate):
    """Under the public name, which the clients cannot be told to look up elsewhere."""

    def status(*headers, size=0):
        hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}).ljust(size)
        route = ["--noproxy", "*", "--connect-to", f"::{address}", "--cacert", certificate, f"https://{NAME}/mcp"]
        options = ["--silent", "--output", "/dev/null", "--write-out", "%{http_code}", "--json", "@-"]
        command = ["curl", *route, *options, *(word for header in headers for word in ("--header", header))]
        return int(subprocess.run(command, input=hello, text=True, capture_output=True, check=True).stdout)

    bearer = f"Authorization: Bearer {TOKEN}"
    assert (status(bearer), status(), status(bearer + "0")) == (200, 401, 401)
    assert (status(bearer, "Host: other.example"), status(bearer, "Origin: https://other.example")) == (403, 403)
    assert (status(bearer, size=4 << 20), status(bearer, size=(4 << 20) + 1)) == (200, 413)
