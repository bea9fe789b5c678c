"""A new user's set-up: `login` to Radicale and to Cyrus, then the line that it prints for the host."""

import json
import os
import shlex
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic, sleep

import account
from model import SERVER
from session import PATIENCE, Session, listens

# Radicale is busy from 9 to 10 and Cyrus from 11 to 12.
SEARCH = {"from": "2038-02-01T09:00Z", "to": "2038-02-01T12:00Z", "min_minutes": 60}
FREE_IN_BOTH = (datetime(2038, 2, 1, 10, tzinfo=UTC), datetime(2038, 2, 1, 11, tzinfo=UTC))
PROMISED_SECONDS = 10


@dataclass
class Cyrus:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def stop(self) -> None:
        # Asked politely, its master can keep the port open for minutes.
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        deadline = monotonic() + PATIENCE
        while listens(self.port):
            assert monotonic() < deadline, "Cyrus still listens"
            sleep(0.05)


@contextmanager
def cyrus() -> Iterator[Cyrus]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = Path(__file__).parent.parent / "servers/cyrus.sh"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Path(folder, "log").open("wb") as log:
        # Cyrus insists on its own user, and these namespaces have only one.
        command = ["unshare", "--map-user=cyrus", "--map-group=mail", str(script), str(port), folder]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        server = Cyrus(process, port)
        try:
            while not Path(folder, "ready").exists():
                assert server.process.poll() is None, f"Cyrus did not start: {Path(folder, 'log').read_text()}"
                sleep(0.05)
            yield server
        finally:
            server.stop()


def trust_in_gemini(path: Path) -> None:
    """Without a terminal it hides the tools that it would ask about. The printed line rightly leaves that asking on."""
    settings = json.loads(path.read_text())
    settings["mcpServers"][SERVER]["trust"] = True
    path.write_text(json.dumps(settings))


def set_up(session: Session, host: str, server: Cyrus) -> None:
    account.put("work/early.ics", account.event("early", "School run", datetime(2038, 2, 1, 9, tzinfo=UTC)))
    late = account.event("late", "Review", datetime(2038, 2, 1, 11, tzinfo=UTC))
    account.put("work/late.ics", late, home=f"{server.url}dav/calendars/user/alice/")

    program, password = shlex.quote(os.environ["CALDAV_MCP_BINARY"]), account.LOGIN["CALDAV_PASSWORD"]
    for name, page in [("private", account.LOGIN["CALDAV_URL"] + ".web/"), ("office", server.url)]:
        printed = session.run(f"echo {password} | {program} login {page} --name {name} --username alice --password-stdin")
    [line] = [line for line in printed.splitlines() if line.startswith(f"  {host} mcp add ")]
    session.run(line)
    if host == "gemini":
        trust_in_gemini(session.home / ".gemini/settings.json")

    holders = [file for file in session.home.rglob("*") if file.is_file() and password.encode() in file.read_bytes()]
    assert holders == [session.home / ".config/caldav-mcp/config.toml"], f"the password is in {holders}"
