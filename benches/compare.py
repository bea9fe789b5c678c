"""Times a 30-day listing by us, by the peer and by bare HTTP, taking turns. Started by benches/run.

Usage: compare.py OUR_BINARY PEER_BINARY CASE..., where a case is a number of events, or `realistic`.
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from account import SERVER, Calendar
from distance import Distance
from entries import WINDOW, Event, plain, realistic
from process import Process

ROUNDS = 5
ROUNDS_WHEN_LARGE = 3
REPEATS = 5
EDITS = 2
# Straight after a change, Radicale's time of last change cannot be trusted. That case has its own row.
SETTLE_SECONDS = 4
# Nor is it believed alone for longer than this.
LAPSE_SECONDS = 121
FROM, TO = (moment.strftime("%Y-%m-%dT%H:%M:%SZ") for moment in WINDOW)
EXTRA = plain(51, 100)
FIRST, RESTART = "first answer, no cache, ms", "first answer, warm cache, ms"
CPU, MEMORY = "CPU for one process, ms", "peak memory, MiB"


class Samples(defaultdict[str, list[float]]):
    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self[name].append((time.perf_counter() - started) * 1000)


class Case:
    """The calendars of one table, and the way to them."""

    def __init__(self, name: str) -> None:
        url = urlsplit(os.environ["CALDAV_URL"])
        self.distance = Distance(url.port or 80, 0.08) if name == "realistic" else None
        self.origin = self.distance.origin if self.distance else f"http://{url.netloc}"
        size, count, make = (4000, 8, realistic) if self.distance else (int(name), 1, plain)
        self.events = [make(number, size) for number in range(size)]
        self.calendars = [Calendar(f"bench-{name}-{index}", self.events[index::count]) for index in range(count)]
        self.variables = dict.fromkeys(("CALDAV_URL", "CALDAV_BASE_URL"), self.origin + url.path)

    def list_ours(self, process: Process) -> list[Any]:
        """Every page, so that the answer is complete."""
        arguments = {"from": FROM, "to": TO, "calendars": [calendar.path for calendar in self.calendars], "limit": 500}
        rows: list[Any] = []
        while True:
            page = process.succeed("list_events", arguments)["structuredContent"]
            rows += page["events"]
            if "truncated" not in page:
                return rows
            arguments["after"] = page["truncated"]["next_cursor"]

    def list_peers(self, process: Process) -> list[Any]:
        calls = ({"calendarUrl": self.origin + each.path, "start": FROM, "end": TO} for each in self.calendars)
        return [row for call in calls for row in json.loads(process.succeed("list-events", call)["content"][0]["text"])]

    def check(self, rows: list[Any], added: list[Event]) -> None:
        shown = sorted((datetime.fromisoformat(row["start"]["value"]), row["summary"]) for row in rows)
        if shown != sorted(row for event in self.events + added for row in event.rows()):
            raise SystemExit(f"The {len(rows)} rows of a listing are not those that the calendars hold.")


def restart(program: str, case: Case, variables: dict[str, str], samples: Samples, name: str) -> None:
    if case.distance:
        case.distance.round_trips = 0
    with samples.timing(name):
        process = Process(program, variables)
        rows = case.list_ours(process)
    if case.distance:
        samples[name.replace("ms", "round trips")].append(case.distance.round_trips)
    process.finish()
    case.check(rows, [])


def run_process(program: str, case: Case, cache: str | None, samples: Samples) -> None:
    """Ours has a cache directory, which starts empty. The peer's rows are not checked, since it expands no series."""
    variables = {**case.variables, "CALDAV_CACHE_DIR": cache or ""}
    listing, check = (case.list_ours, case.check) if cache else (case.list_peers, lambda _rows, _added: None)
    with samples.timing(FIRST):
        with samples.timing("spawn to tools/list, ms"):
            process = Process(program, variables)
        rows = listing(process)
    check(rows, [])
    samples["rows"].append(len(rows))
    if cache:
        time.sleep(2)
        for _ in range(3):
            restart(program, case, variables, samples, RESTART)
    for _ in range(REPEATS):
        with samples.timing("repeated listing, ms"):
            rows = listing(process)
        check(rows, [])
    for _ in range(EDITS):
        case.calendars[0].put("extra.ics", EXTRA)
        with samples.timing("listing after an edit, ms"):
            rows = listing(process)
        check(rows, [EXTRA])
        case.calendars[0].send("DELETE", "extra.ics", "")
    for name, cost in zip((CPU, MEMORY), process.finish(), strict=True):
        samples[name].append(cost)


def run_bare(calendar: Calendar, samples: Samples) -> None:
    with samples.timing("bare range query, ms"):
        calendar.range_query()
    with samples.timing("bare listing and fetching all, ms"):
        calendar.list_and_fetch()
    requests: dict[str, Callable[[], object]] = {"ETag listing": calendar.list_etags}
    if calendar.token:
        calendar.sync()
        requests = {"sync": calendar.sync, **requests}
    for name, request in requests.items():
        calendar.put("extra.ics", EXTRA)
        with samples.timing(f"bare {name} after an edit, ms"):
            request()
        calendar.send("DELETE", "extra.ics", "")


def measure(ours: str, peer: str, case: Case) -> tuple[Samples, Samples]:
    own, others = Samples(), Samples()
    for _ in range(ROUNDS if len(case.events) <= 2000 else ROUNDS_WHEN_LARGE):
        time.sleep(SETTLE_SECONDS)
        with tempfile.TemporaryDirectory() as cache:
            run_process(ours, case, cache, own)
        run_process(peer, case, None, others)
        if not case.distance:
            run_bare(case.calendars[0], own)
    if SERVER == "radicale":
        with tempfile.TemporaryDirectory() as cache:
            variables = {**case.variables, "CALDAV_CACHE_DIR": cache}
            time.sleep(SETTLE_SECONDS)
            restart(ours, case, variables, Samples(), FIRST)
            time.sleep(LAPSE_SECONDS)
            for _ in range(3):
                restart(ours, case, variables, own, "first answer, older cache, ms")
    return own, others


def main() -> None:
    ours, peer, *names = sys.argv[1:]
    costs = {}
    for name in names:
        case = Case(name)
        own, others = measure(ours, peer, case)
        # They would slow the discovery of the next case.
        for calendar in case.calendars:
            calendar.send("DELETE", "", "")
        print(f"\n{SERVER}, {name} (medians; load {os.getloadavg()[0]:.1f})\n{'ours':>50}{'peer':>10}{'peer/ours':>11}")
        for row, samples in own.items():
            theirs = others.get(FIRST if row.startswith("first") and row.endswith("ms") else row)
            beside = f"{median(theirs):10.1f}{median(theirs) / median(samples):11.1f}" if theirs else ""
            print(f"{row:40}{median(samples):10.1f}{beside}", flush=True)
        costs[name] = [median(own[CPU]), median(own[MEMORY])]
    if {"2000", "20000"} <= costs.keys():
        cpu, memory = (last / first for first, last in zip(costs["2000"], costs["20000"], strict=True))
        print(f"\nFrom 2,000 to 20,000 events: {cpu:.1f} times our CPU, {memory:.1f} times our memory")


if __name__ == "__main__":
    main()
