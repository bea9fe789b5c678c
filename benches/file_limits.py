"""Measures what hostile feeds and imports cost the binary, and fails if one has the wrong outcome. Started by benches/run.

Usage: file_limits.py BINARY [PART_OF_A_NAME...]
"""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

import limits
from hostile_files import FILES, Delivery, Ending, Outcome
from hostile_inputs import Case, multistatus
from process import Process, peak_mebibytes

# The system ends a process that takes more CPU, which counts as a fault.
MOST_SECONDS = 20
WEEK = {"from": "2027-01-04", "to": "2027-01-11"}


@dataclass
class Measurement:
    """What became of a file, and what the whole process took."""

    outcome: Outcome
    seconds: float
    mebibytes: float


class Handler(limits.Handler):
    """Serves a good feed and a suspect one, and an account whose calendar /suspect/ is listed as empty."""

    suspect = Case(multistatus(""))
    written: ClassVar[dict[str, bytes]] = {}
    body = b""
    delivery = Delivery.WHOLE

    def do_PUT(self) -> None:
        self.written[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.send(201, Case(b""))

    def do_GET(self) -> None:
        if self.path.startswith("/suspect/"):
            self.send(200 if self.path in self.written else 404, Case(self.written.get(self.path, b"")))
        elif self.path == "/good.ics":
            self.send(200, Case(limits.GOOD.entry))
        elif self.delivery == Delivery.ENDLESSLY:
            self.send_response(200)
            self.send_header("Connection", "close")
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                while True:
                    self.wfile.write(self.body)
        else:
            is_gzip, drips = self.delivery == Delivery.GZIP, self.delivery == Delivery.A_BYTE_A_SECOND
            self.send(200, Case(self.body, is_gzip=is_gzip, drips=drips))


def own_files(home: Path) -> dict[str, str]:
    """The settings with which a process neither finds nor leaves a cache or a history outside `home`."""
    folders = {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    return {"HOME": str(home), "CALDAV_TIMEZONE": "Europe/Berlin", **folders}


def account(url: str, home: Path) -> dict[str, str]:
    return {"CALDAV_URL": url, "CALDAV_USERNAME": "alice", "CALDAV_PASSWORD": "secret", **own_files(home)}


def limit_cpu(pid: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def words_of(result: Any) -> str:
    return " ".join(part["text"] for part in result["content"])


def outcome_of_feed(process: Process) -> Outcome:
    """Reads the suspect feed alone, and then beside the good one, whose event it must not hide."""
    listing = process.call("list_events", {**WEEK, "calendars": ["suspect"]})
    both = process.succeed("list_events", WEEK)["structuredContent"]
    free_busy = process.call("get_free_busy", {**WEEK, "min_minutes": 30}).get("structuredContent", {})
    if all(event["calendar"] != "good:/feed/" for event in both["events"]):
        return Outcome(Ending.FAULT, "The good event is not listed.")
    if free_busy.get("free") and (listing.get("isError") or free_busy.get("incomplete")):
        return Outcome(Ending.FAULT, "Time is called free although the feed was not read in full.")
    if listing.get("isError"):
        return Outcome(Ending.REFUSAL, words_of(listing))
    answer = listing["structuredContent"]
    rest = {key: value for key, value in answer.items() if key != "events"}
    return Outcome(Ending.INCOMPLETE if answer.get("incomplete") else Ending.ANSWER, json.dumps(rest))


def outcome_of_tool(process: Process, body: bytes) -> Outcome:
    arguments = {"ics": body.decode(), "calendar_id": "/suspect/"}
    result = process.call("import_entries", arguments)
    if token := re.search(r'confirm_token="(.+)"', words_of(result)):
        result = process.call("import_entries", {**arguments, "confirm_token": token[1]})
    if result.get("isError"):
        return Outcome(Ending.REFUSAL, words_of(result))
    counts = result["structuredContent"]
    return Outcome(Ending.INCOMPLETE if counts["refused"] else Ending.ANSWER, f" {counts['new']} new, {counts['refused']} refused")


def measure_server(program: str, variables: dict[str, str], read: Callable[[Process], Outcome]) -> Measurement:
    """Starts a server, has it `read` the file, and takes its end before that for a fault."""
    process = Process(program, variables)
    limit_cpu(process.child.pid)
    try:
        outcome = read(process)
    except SystemExit as ending:
        os.kill(process.child.pid, signal.SIGKILL)
        _, _, usage = os.wait4(process.child.pid, 0)
        return Measurement(Outcome(Ending.FAULT, str(ending)), usage.ru_utime + usage.ru_stime, float("nan"))
    milliseconds, mebibytes = process.finish()
    return Measurement(outcome, milliseconds / 1000, mebibytes)


def measure_feed(program: str, url: str, home: Path, body: bytes) -> Measurement:
    Handler.body = body
    feeds = f"good={url}good.ics suspect={url}suspect.ics"
    return measure_server(program, {"CALDAV_FEEDS": feeds, **own_files(home)}, outcome_of_feed)


def measure_tool(program: str, url: str, home: Path, body: bytes) -> Measurement:
    variables = {"CALDAV_EXTRA_TOOLS": "true", **account(url, home)}
    return measure_server(program, variables, lambda process: outcome_of_tool(process, body))


def measure_command(program: str, url: str, home: Path, body: bytes) -> Measurement:
    """Runs a dry import, which prepares and compares every entry but sends none."""
    file, log = home / "suspect.ics", home / "output"
    file.write_bytes(body)
    with log.open("wb") as output:
        command = [program, "import", str(file), "--calendar", "/suspect/", "--dry-run"]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=account(url, home))
    limit_cpu(child.pid)
    peak = 0.0
    # The peak can be read only while the process lives.
    while (so_far := peak_mebibytes(child.pid)) is not None:
        peak = so_far
        time.sleep(0.005)
    _, status, usage = os.wait4(child.pid, 0)
    code, words = os.waitstatus_to_exitcode(status), log.read_text()
    if code not in (0, 1) or "panicked" in words:
        outcome = Outcome(Ending.FAULT, f"Exit code {code}. {words}")
    elif re.search(r"\d+ new, \d+ newer", words):
        outcome = Outcome(Ending.INCOMPLETE if code else Ending.ANSWER, words)
    else:
        outcome = Outcome(Ending.REFUSAL if code else Ending.FAULT, words)
    return Measurement(outcome, usage.ru_utime + usage.ru_stime, peak)


def main() -> None:
    program, *wanted = sys.argv[1:]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # The programs inherit the environment, and must not find the user's own accounts in it.
    for variable in [name for name in os.environ if name.startswith("CALDAV_")]:
        del os.environ[variable]
    url = f"http://127.0.0.1:{server.server_port}/"
    failures = 0
    print(f"{'':54}{'file, MiB':>10}{'peak MiB':>10}{'CPU, s':>8}  outcome")
    for name, file in FILES.items():
        if wanted and not any(part in name for part in wanted):
            continue
        body, Handler.delivery = file.make(), file.delivery
        ways = ("feed", measure_feed, file.feed), ("import", measure_command, file.command), ("tool", measure_tool, file.tool)
        for way, measure, expected in ways:
            if expected is None:
                continue
            with tempfile.TemporaryDirectory() as home:
                found = measure(program, url, Path(home), body)
            figures = f"{len(body) / 2**20:10.1f}{found.mebibytes:10.0f}{found.seconds:8.2f}"
            print(f"{name:47}{way:7}{figures}  {str(found.outcome.ending.name).lower()}", flush=True)
            if not expected.allows(found.outcome):
                failures += 1
                print(f"  FAILED: expected {expected}, but got: {found.outcome.words[:700]!r}", flush=True)
    if failures:
        raise SystemExit(f"{failures} did not have the expected outcome.")


if __name__ == "__main__":
    main()
