"""Times a 30-day listing by us, by the peer and by bare HTTP, on one server and one case. Started by speed.py.

Usage: measure.py OUR_BINARY PEER_BINARY CASE ROUNDS, where a case is a number of events, or `realistic`.
It prints the median of each figure as JSON.
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from account import SERVER, Calendar
from distance import Distance
from entries import WINDOW, plain, realistic
from figures import Figure
from process import Process

REPEATS = 2
# Radicale dates a change in whole seconds, so a date that is only a moment old tells a client nothing.
SETTLE_SECONDS = 4
# After 30 seconds we compare ETags again, so any longer pause costs the same as this one.
PAUSE_SECONDS = 31
BATCH_SIZE = 50
FROM, TO = (moment.strftime("%Y-%m-%dT%H:%M:%SZ") for moment in WINDOW)
# The event that another client adds. Its name and UID are new in each run, since Nextcloud's trash bin blocks used ones.
RUN = int(time.time())
EXTRA_NAME, EXTRA = f"extra-{RUN}.ics", plain(RUN * 510 + 1, RUN * 1000)


class Samples(defaultdict[Figure, list[float]]):
    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def timing(self, figure: Figure) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self[figure].append((time.perf_counter() - started) * 1000)

    def medians(self) -> dict[Figure, float]:
        return {figure: median(samples) for figure, samples in self.items()}


class Case:
    """The calendars of one case, and the way to them."""

    def __init__(self, name: str) -> None:
        url = urlsplit(os.environ["CALDAV_URL"])
        self.distance = Distance(url.port or 80, 0.08) if name == "realistic" else None
        self.origin = self.distance.origin if self.distance else f"{url.scheme}://{url.netloc}"
        size, count, make = (4000, 8, realistic) if self.distance else (int(name), 1, plain)
        self.events = [make(number, size) for number in range(size)]
        self.calendars = [Calendar(f"bench-{name}-{index}", self.events[index::count]) for index in range(count)]
        self.variables = dict.fromkeys(("CALDAV_URL", "CALDAV_BASE_URL"), self.origin + url.path)


class Contestant:
    """One of the two programs, with its processes and its samples."""

    def __init__(self, program: str, case: Case) -> None:
        self.program, self.case = program, case
        self.samples = Samples()
        self.processes: list[Process] = []

    def start(self, cache: Path) -> Process:
        raise NotImplementedError

    def list_events(self, process: Process) -> list[Any]:
        raise NotImplementedError

    def check(self, rows: list[Any]) -> None:
        raise NotImplementedError

    def warm_up(self, cache: Path) -> None:
        """Lists the events once, without timing it."""
        process = self.start(cache)
        self.check(self.list_events(process))
        process.finish()

    def time_start(self, figure: Figure, cache: Path) -> Process:
        """Times a new process from its spawn to its first answer."""
        with self.samples.timing(figure):
            process = self.start(cache)
            rows = self.list_events(process)
        self.check(rows)
        self.samples[Figure.ROWS].append(len(rows))
        return process

    def time_listing(self, figure: Figure, process: Process) -> None:
        with self.samples.timing(figure):
            rows = self.list_events(process)
        self.check(rows)


class Ours(Contestant):
    def start(self, cache: Path) -> Process:
        variables = {"CALDAV_CACHE_DIR": str(cache), "CALDAV_EXTRA_TOOLS": "true"}
        return Process(self.program, self.case.variables | variables)

    def list_events(self, process: Process) -> list[Any]:
        """Gets every page, so that the answer is complete."""
        paths = [calendar.path for calendar in self.case.calendars]
        arguments = {"from": FROM, "to": TO, "calendars": paths, "limit": 500}
        rows: list[Any] = []
        while True:
            page = process.succeed("list_events", arguments)["structuredContent"]
            rows += page["events"]
            if "truncated" not in page:
                return rows
            arguments["after"] = page["truncated"]["next_cursor"]

    def check(self, rows: list[Any]) -> None:
        shown = sorted((datetime.fromisoformat(row["start"]["value"]), row["summary"]) for row in rows)
        if shown != sorted(row for event in self.case.events for row in event.rows()):
            raise SystemExit(f"The {len(rows)} rows of a listing are not those that the calendars hold.")

    def time_restart(self, cache: Path) -> None:
        distance = self.case.distance
        if distance:
            distance.round_trips = 0
        process = self.time_start(Figure.RESTART, cache)
        if distance:
            self.samples[Figure.ROUND_TRIPS].append(distance.round_trips)
        process.finish()

    def time_batches(self, cache: Path) -> None:
        """Times a batch of deletions up to its question, which is never answered, so that nothing is written."""
        process = self.start(cache)
        arguments = {"from": FROM, "to": TO, "calendars": [self.case.calendars[0].path], "limit": 500, "view": "agenda"}
        days = process.succeed("list_events", arguments)["structuredContent"]["days"]
        refs = {row["summary"]: row["ref"] for day in days for row in day["events"]}
        singles = [row for row in self.list_events(process) if row["id"] == row["series_id"]][:BATCH_SIZE]
        by_ref, by_id = [refs[row["summary"]] for row in singles], [row["id"] for row in singles]
        for figure, names in ((Figure.BATCH_BY_REFS, by_ref), (Figure.BATCH_BY_IDS, by_id)):
            changes = [{"tool": "delete_event", "arguments": {"id": name}} for name in names]
            with self.samples.timing(figure):
                text = process.call("apply_changes", {"changes": changes})["content"][-1]["text"]
            if len(changes) != BATCH_SIZE or "confirm_token=" not in text:
                raise SystemExit(f"A batch of {len(changes)} changes did not end in a question: {text}")
        process.finish()


class Peer(Contestant):
    def start(self, cache: Path) -> Process:
        """The peer has no cache."""
        return Process(self.program, self.case.variables)

    def list_events(self, process: Process) -> list[Any]:
        rows: list[Any] = []
        for calendar in self.case.calendars:
            arguments = {"calendarUrl": self.case.origin + calendar.path, "start": FROM, "end": TO}
            rows += json.loads(process.succeed("list-events", arguments)["content"][0]["text"])
        return rows

    def check(self, rows: list[Any]) -> None:
        """The peer expands no series, so it owes one row for each event in the window."""
        if len(rows) < sum(1 for event in self.case.events if event.rows()):
            raise SystemExit(f"The peer lists only {len(rows)} rows, so its times are not those of a whole answer.")


def time_bare_requests(calendar: Calendar, samples: Samples) -> None:
    with samples.timing(Figure.BARE_RANGE):
        calendar.range_query()
    with samples.timing(Figure.BARE_ETAGS):
        calendar.list_etags()
    # Radicale refuses the data of more than 10,000 events, and Debian's sabre/dav has no sync.
    if SERVER not in ("radicale", "sabre"):
        with samples.timing(Figure.BARE_SYNC):
            calendar.full_sync()


def time_in_every_process(figure: Figure, contestants: list[Contestant]) -> None:
    for processes in zip(*(contestant.processes for contestant in contestants), strict=True):
        for contestant, process in zip(contestants, processes, strict=True):
            contestant.time_listing(figure, process)


def measure(ours: Ours, peer: Peer, rounds: int, directory: Path) -> None:
    """The processes of all rounds stay alive to the end, so that they share one pause and one edit."""
    case = ours.case
    contestants: list[Contestant] = [ours]
    # This lets the server build its own caches before anything is timed, and leaves our cache on disk.
    old_cache = directory / "old"
    ours.warm_up(old_cache)
    try:
        peer.warm_up(old_cache)
        contestants.append(peer)
    except SystemExit as failure:
        # The peer gives up on a request after 5 seconds, which a large calendar can exceed.
        print(f"The peer is left out. {failure}", file=sys.stderr)
    yesterday = time.time() - 24 * 60 * 60
    for file in old_cache.iterdir():
        os.utime(file, (yesterday, yesterday))
    if rounds == 0:
        return
    time.sleep(SETTLE_SECONDS)

    for number in range(rounds):
        for contestant in contestants:
            process = contestant.time_start(Figure.FIRST, directory / str(number))
            for _ in range(REPEATS):
                contestant.time_listing(Figure.REPEATED, process)
            contestant.processes.append(process)
    end_of_pause = time.monotonic() + PAUSE_SECONDS
    for _ in range(rounds):
        ours.time_restart(old_cache)
        if not case.distance:
            time_bare_requests(case.calendars[0], ours.samples)
        if len(case.events) >= 20_000:
            ours.time_batches(old_cache)
    time.sleep(max(0, end_of_pause - time.monotonic()))
    time_in_every_process(Figure.AFTER_PAUSE, contestants)

    case.calendars[0].put(EXTRA_NAME, EXTRA)
    case.events.append(EXTRA)
    try:
        time_in_every_process(Figure.AFTER_EDIT, contestants)
    finally:
        case.calendars[0].send("DELETE", EXTRA_NAME, "")

    for contestant in contestants:
        for process in contestant.processes:
            cpu, memory = process.finish()
            contestant.samples[Figure.CPU].append(cpu)
            contestant.samples[Figure.MEMORY].append(memory)


def main() -> None:
    our_program, peer_program, name, rounds = sys.argv[1:]
    case = Case(name)
    ours, peer = Ours(our_program, case), Peer(peer_program, case)
    with tempfile.TemporaryDirectory() as directory:
        measure(ours, peer, int(rounds), Path(directory))
    print(json.dumps({"ours": ours.samples.medians(), "peer": peer.samples.medians()}))


if __name__ == "__main__":
    main()
