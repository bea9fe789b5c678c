"""Checks that listings are right after a change that a server's sync tokens and dates do not show.

Cyrus and DAViCal are restored from a copy of their data. In Radicale's storage, a file is replaced and keeps its date.
A new process with the old cache on disk must see that at once, and a running one after 30 seconds.

Usage: python3 tests/servers/restores.py BINARY [SERVER...]
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from clients import Assistant, send

SECONDS_UNTIL_COMPARED = 30
# The date of a change in Radicale is of no use to a client until it is a few seconds old.
SETTLE_SECONDS = 4


class Server:
    """A server that can be stopped and started again on the same port and data."""

    def __init__(self, name: str, directory: Path) -> None:
        self.script, self.data = Path(__file__).with_name(f"{name}.sh"), directory / "data"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]

    def start(self) -> None:
        ready, log = self.data / "ready", self.data.with_name("log")
        ready.unlink(missing_ok=True)
        with log.open("w") as output:
            command = [self.script, str(self.port), self.data]
            self.child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        while not ready.exists():
            if self.child.poll() is not None:
                raise SystemExit(f"{self.script.name} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        variables = dict(line.split("=", 1) for line in ready.read_text().splitlines())
        self.url, self.calendar = variables["CALDAV_URL"], variables["SCENARIO_HOME"] + "work/"

    def stop(self) -> None:
        self.child.terminate()
        self.child.wait()

    def while_stopped(self, *commands: list) -> None:
        self.stop()
        for command in commands:
            subprocess.run(command, check=True)
        self.start()

    def put(self, uid: str, day: int) -> None:
        text = (
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Another client//EN\r\nBEGIN:VEVENT\r\n"
            f"UID:{uid}\r\nDTSTAMP:20250101T000000Z\r\nSUMMARY:{uid}\r\nDTSTART:203603{day}T090000Z\r\nDURATION:PT1H\r\n"
            "END:VEVENT\r\nEND:VCALENDAR\r\n"
        )
        assert send("PUT", f"{self.calendar}{uid}.ics", text) in (201, 204)

    def days_listed_by(self, assistant: Assistant) -> dict[str, int]:
        rows = assistant.list_events(urlsplit(self.calendar).path, "2036-03-01", "2036-04-01")
        return {row["uid"]: int(row["start"]["value"][8:10]) for row in rows}


def restore(server: Server, backup: Path) -> dict[str, int]:
    """Goes back to the backup, and writes until the server has passed its old token. Returns what it then holds."""
    server.while_stopped(["rm", "-r", server.data], ["cp", "-a", backup, server.data])
    new = {f"new-{day}": day for day in (20, 21, 22)}
    for uid, day in new.items():
        server.put(uid, day)
    return {"kept": 10, "moved": 11, **new}


def overwrite_file(server: Server) -> dict[str, int]:
    """Moves an event by editing its file, and keeps the file's date. Returns what the server then holds."""
    file = server.data / "collections/collection-root/alice/work/moved.ics"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"20360315", b"20360316"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    return {"kept": 10, "moved": 16, "lost": 12}


def check(program: str, name: str, server: Server, directory: Path) -> list[str]:
    """Returns a line for each listing that was wrong."""
    backup, cache = directory / "backup", {"CALDAV_CACHE_DIR": str(directory / "cache")}
    server.put("kept", 10)
    server.put("moved", 11)
    if name != "radicale":
        server.while_stopped(["cp", "-a", server.data, backup])
    server.put("moved", 15)
    server.put("lost", 12)
    time.sleep(SETTLE_SECONDS)
    with Assistant(program, server.url) as running:
        with Assistant(program, server.url, **cache) as earlier:
            for assistant in (earlier, running):
                assert server.days_listed_by(assistant) == {"kept": 10, "moved": 15, "lost": 12}
        due = time.monotonic() + SECONDS_UNTIL_COMPARED
        expected = overwrite_file(server) if name == "radicale" else restore(server, backup)
        with Assistant(program, server.url, **cache) as restarted:
            listings = {"a new process": server.days_listed_by(restarted)}
        time.sleep(max(0, due - time.monotonic()))
        listings["the running process"] = server.days_listed_by(running)
    return [f"{name}: {who} lists {days}, not {expected}" for who, days in listings.items() if days != expected]


def main() -> None:
    program, names = sys.argv[1], sys.argv[2:] or ["cyrus", "davical", "radicale"]
    with tempfile.TemporaryDirectory() as scratch:
        # Two of the servers run as a service user, who must be able to reach the directory.
        os.chmod(scratch, 0o755)
        servers = {}
        try:
            # They start in turn, since each may have packages to install. Then they share the wait.
            for name in names:
                Path(scratch, name).mkdir()
                server = Server(name, Path(scratch, name))
                server.start()
                servers[name] = server
            with ThreadPoolExecutor() as pool:
                checks = [pool.submit(check, program, name, servers[name], Path(scratch, name)) for name in names]
            failures = [line for each in checks for line in each.result()]
        finally:
            for server in servers.values():
                server.stop()
    if failures:
        raise SystemExit("\n".join(failures))
    print(f"The listings were right on {', '.join(names)}.")


if __name__ == "__main__":
    main()
