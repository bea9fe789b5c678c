"""Times the first listing of a large feed from loopback, by us and by Python. Started by benches/run.

Usage: feeds.py BINARY FEED, where FEED is the corpus's issue42.ics. It fails if a target is missed.
"""

import json
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any, ClassVar

from process import Process

ROUNDS = 5
FACTOR = 10
LEAST_SPEEDUP = 10
MOST_MEBIBYTES = 60
MOST_CPU_RATIO = 11
# The month in which the feed has the most events.
FROM, TO = "2012-04-01", "2012-05-01"
ZONE = "Europe/London"

# It times itself from the request on, so that neither its start nor its imports count against it.
PEER = """
import datetime, json, sys, time, urllib.request, zoneinfo
import icalendar, recurring_ical_events
url, zone, *window = sys.argv[1:]
ends = [datetime.datetime.fromisoformat(day).replace(tzinfo=zoneinfo.ZoneInfo(zone)) for day in window]
started = time.perf_counter()
calendar = icalendar.Calendar.from_ical(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read())
events = recurring_ical_events.of(calendar).between(*ends)
print(json.dumps([(time.perf_counter() - started) * 1000, len(events)]))
"""


class Handler(BaseHTTPRequestHandler):
    """Serves each of the feeds at its path."""

    feeds: ClassVar[dict[str, bytes]] = {}

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.feeds[self.path])))
        self.end_headers()
        self.wfile.write(self.feeds[self.path])

    def log_message(self, *_: Any) -> None:
        pass


@dataclass
class Run:
    """One process of ours, from its spawn to the last page of its first listing."""

    milliseconds: float
    rows: int
    cpu_milliseconds: float
    mebibytes: float


def multiplied(feed: bytes) -> bytes:
    """The feed with FACTOR copies of each event, each under a UID of its own."""
    start, end = feed.index(b"BEGIN:VEVENT"), feed.rindex(b"END:VCALENDAR")
    copies = (re.sub(rb"(?m)^UID:", b"UID:%d" % number, feed[start:end]) for number in range(FACTOR))
    return feed[:start] + b"".join(copies) + feed[end:]


def ours(program: str, url: str) -> Run:
    started = time.perf_counter()
    # An empty value counts as unset, and the empty settings file keeps the user's own accounts out.
    variables = {"CALDAV_URL": "", "CALDAV_CACHE_DIR": "", "CALDAV_CONFIG": "/dev/null"}
    process = Process(program, variables | {"CALDAV_FEEDS": f"bench={url}", "CALDAV_TIMEZONE": ZONE})
    arguments: dict[str, Any] = {"from": FROM, "to": TO, "limit": 500}
    rows = 0
    while True:
        page = process.succeed("list_events", arguments)["structuredContent"]
        if "incomplete" in page:
            raise SystemExit(f"The listing is incomplete: {page['notes']}")
        rows += len(page["events"])
        if "truncated" not in page:
            break
        arguments = {"after": page["truncated"]["next_cursor"], "limit": 500}
    return Run((time.perf_counter() - started) * 1000, rows, *process.finish())


def peer(url: str) -> tuple[float, int]:
    """Its time in milliseconds, and how many occurrences it has found."""
    milliseconds, rows = json.loads(subprocess.check_output([sys.executable, "-c", PEER, url, ZONE, FROM, TO]))
    return milliseconds, rows


def main() -> int:
    program, path = sys.argv[1:]
    feed = Path(path).read_bytes()
    Handler.feeds = {"/one.ics": feed, "/many.ics": multiplied(feed)}
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    one, many = (f"http://127.0.0.1:{server.server_port}{name}" for name in Handler.feeds)

    small, large, peer_times = [], [], []
    for _ in range(ROUNDS):
        small.append(ours(program, one))
        large.append(ours(program, many))
        milliseconds, rows = peer(one)
        peer_times.append(milliseconds)
        if not rows or (small[-1].rows, large[-1].rows) != (rows, FACTOR * rows):
            raise SystemExit(f"Python finds {rows} occurrences. We find {small[-1].rows}, and {large[-1].rows} in the large feed.")

    print(f"{'':28}{'ms':>8}{'CPU, ms':>9}{'MiB':>6}{'rows':>6}")
    print(f"{'recurring-ical-events':28}{median(peer_times):8.0f}{'':15}{small[0].rows:6}")
    for name, runs in [("ours", small), (f"ours, {FACTOR} times the size", large)]:
        cpu, peak = median(run.cpu_milliseconds for run in runs), max(run.mebibytes for run in runs)
        print(f"{name:28}{median(run.milliseconds for run in runs):8.0f}{cpu:9.0f}{peak:6.0f}{runs[0].rows:6}")

    speedup = median(peer_times) / median(run.milliseconds for run in small)
    peak = max(run.mebibytes for run in small)
    ratio = median(run.cpu_milliseconds for run in large) / median(run.cpu_milliseconds for run in small)
    targets = {
        f"{speedup:.1f} times as fast as Python (at least {LEAST_SPEEDUP})": speedup >= LEAST_SPEEDUP,
        f"{peak:.0f} MiB at the peak (under {MOST_MEBIBYTES})": peak < MOST_MEBIBYTES,
        f"{ratio:.1f} times the CPU for {FACTOR} times the size (at most {MOST_CPU_RATIO})": ratio <= MOST_CPU_RATIO,
    }
    for text, is_met in targets.items():
        print(f"{'ok' if is_met else 'MISSED':7}{text}")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
