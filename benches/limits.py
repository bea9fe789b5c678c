"""Measures what hostile calendars cost the binary, from a server on loopback. Started by benches/run.

Usage: limits.py BINARY [PART_OF_A_NAME]
"""

import base64
import contextlib
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from hostile_inputs import CASES, Case, entries, event, multistatus, row
from process import Process

MOST_SECONDS = 1
MOST_MEBIBYTES = 128
GOOD = entries(event("DTSTART:20270104T080000Z\nDURATION:PT1H"))
ACCOUNT = multistatus(
    row(
        "/",
        "<current-user-principal><href>/</href></current-user-principal>"
        "<c:calendar-home-set><href>/</href></c:calendar-home-set>"
        "<c:calendar-user-address-set><href>mailto:alice@example.test</href></c:calendar-user-address-set>",
    )
    + "".join(row(path, "<resourcetype><collection/><c:calendar/></resourcetype>") for path in ("/good/", "/suspect/"))
)


class Handler(BaseHTTPRequestHandler):
    """An account with a good calendar and a suspect one, which never change and accept every write."""

    protocol_version = "HTTP/1.1"
    suspect = GOOD

    def answer(self) -> None:
        asked = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        held = self.suspect if self.path.startswith("/suspect/") else GOOD
        if self.path == "/":
            self.send(207, Case(ACCOUNT))
        elif self.command == "GET":
            self.send(200 if held.entry else 404, Case(held.entry))
        elif self.command in ("PUT", "DELETE"):
            self.send(204, Case(b""))
        elif b"<d:sync-token>1<" in asked:
            self.send(207, Case(multistatus("")))
        else:
            self.send(207, held)

    do_DELETE = do_GET = do_OPTIONS = do_PROPFIND = do_PUT = do_REPORT = answer

    def send(self, status: int, case: Case) -> None:
        self.send_response(status)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(case.reply)))
        if case.is_gzip:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.close_connection = case.drips or case.is_gzip
        with contextlib.suppress(ConnectionError):
            if not case.drips:
                self.wfile.write(case.reply)
                return
            for byte in case.reply:
                self.wfile.write(bytes([byte]))
                time.sleep(1)

    def log_message(self, *_: Any) -> None:
        pass


def calls_for(case: Case) -> list[tuple[str, dict[str, Any]]]:
    def encoded(text: str) -> str:
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    series = f"{'t1' if case.holds_tasks else 'e1'}.{encoded('/suspect/')}.{encoded('0.ics')}"
    occurrence = f"{series}.{encoded('20270105T090000Z')}"
    year = {"from": "2027-01-04", "to": "2028-01-01"}
    listing = ("list_events", {**year, "limit": 500})
    if not case.entry:
        return [listing]
    if case.holds_tasks:
        return [listing, ("list_tasks", year), ("list_tasks", {"overdue": True}), ("complete_task", {"id": series})]
    return [
        listing,
        ("get_free_busy", {**year, "min_minutes": 30}),
        ("search_events", {**year, "query": "x"}),
        ("get_event", {"id": series}),
        ("update_event", {"id": series, "summary": "y"}),
        ("update_event", {"id": occurrence, "scope": "entire_series", "start": "2027-01-05T10:00:00Z"}),
        ("update_event", {"id": series, "recurrence": "FREQ=DAILY;INTERVAL=2"}),
        ("delete_event", {"id": occurrence}),
        ("respond_to_event", {"id": series, "response": "DECLINED"}),
    ]


def measure(program: str, url: str, case: Case) -> tuple[float, str, float]:
    """The CPU seconds of the costliest call, its tool, and the peak MiB beyond an idle process, the reply and the entry."""
    login = {"CALDAV_USERNAME": "alice", "CALDAV_PASSWORD": "secret"}
    process = Process(program, {"CALDAV_URL": url, "CALDAV_TIMEZONE": "Europe/Berlin", **login})
    process.succeed("list_events", {"calendars": ["/good/"]})
    idle = process.peak_mebibytes()
    costs = []
    for tool, arguments in calls_for(case):
        before = process.cpu_seconds()
        result = process.call(tool, arguments)
        if result.get("isError") and (token := re.search(r'confirm_token="(.+)"', result["content"][0]["text"])):
            process.call(tool, {**arguments, "confirm_token": token[1]})
        costs.append((process.cpu_seconds() - before, tool))
        if tool == "list_events" and all(one["calendar"] != "/good/" for one in result["structuredContent"]["events"]):
            raise SystemExit("The good event is not listed.")
    process.succeed("list_calendars", {})
    _, peak = process.finish()
    return *max(costs), peak - idle - (len(case.reply) + len(case.entry)) / 2**20


def main() -> None:
    program, *wanted = sys.argv[1:]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{'':44}{'reply, MiB':>11}{'extra MiB':>11}{'CPU, s':>8}  costliest call")
    for name, make in CASES.items():
        if all(part in name for part in wanted):
            case = Handler.suspect = make()
            seconds, tool, mebibytes = measure(program, f"http://127.0.0.1:{server.server_port}/", case)
            verdict = "  OVER" if seconds > MOST_SECONDS or mebibytes > MOST_MEBIBYTES else ""
            print(f"{name:44}{len(case.reply) / 2**20:11.1f}{mebibytes:11.0f}{seconds:8.2f}  {tool}{verdict}", flush=True)


if __name__ == "__main__":
    main()
