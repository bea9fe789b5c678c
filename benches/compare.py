"""Times a 30-day listing by us, by the peer and by bare HTTP, taking turns. Started by benches/run.

Usage: compare.py OUR_BINARY PEER_BINARY SIZE...
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median

from account import WINDOW, Calendar
from process import Process

PROCESSES = 5
PROCESSES_WHEN_LARGE = 3
REPEATS = 5
EDITS = 3
# Straight after a change, Radicale's time of last change cannot be trusted. That case has its own row.
SETTLE_SECONDS = 4
FROM, TO = (moment.strftime("%Y-%m-%dT%H:%M:%SZ") for moment in WINDOW)
Samples = dict[str, list[float]]


def list_ours(process: Process, calendar: Calendar) -> int:
    """Every page, so that the answer is complete."""
    arguments = {"from": FROM, "to": TO, "calendars": [calendar.path], "limit": 500}
    rows = 0
    while True:
        page = process.succeed("list_events", arguments)["structuredContent"]
        rows += len(page["events"])
        if "truncated" not in page:
            return rows
        arguments["after"] = page["truncated"]["next_cursor"]


def list_peers(process: Process, calendar: Calendar) -> int:
    arguments = {"calendarUrl": calendar.url, "start": FROM, "end": TO}
    result = process.succeed("list-events", arguments)
    return len(json.loads(result["content"][0]["text"]))


def since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def run_process(program: str, listing: Callable[[Process, Calendar], int], calendar: Calendar, samples: Samples) -> None:
    started = time.perf_counter()
    process = Process(program, {"CALDAV_BASE_URL": os.environ["CALDAV_URL"]})
    samples["spawn to tools/list, ms"].append(since(started))
    samples["rows"].append(listing(process, calendar))
    samples["spawn to first answer, ms"].append(since(started))
    for _ in range(REPEATS):
        started = time.perf_counter()
        listing(process, calendar)
        samples["repeated listing, ms"].append(since(started))
    for _ in range(EDITS):
        calendar.add_event()
        started = time.perf_counter()
        rows = listing(process, calendar)
        samples["listing after an edit, ms"].append(since(started))
        if rows != samples["rows"][-1] + 1:
            raise SystemExit("The listing missed the new event.")
        calendar.remove_event()
    cpu, memory = process.finish()
    samples["CPU for all that, ms"].append(cpu)
    samples["peak memory, MiB"].append(memory)


def run_bare(calendar: Calendar, samples: Samples) -> None:
    calendar.catch_up()
    requests: dict[str, Callable[[], str]] = {
        "range query, ms": calendar.range_query,
        "no-change sync, ms": calendar.sync,
    }
    for name, request in requests.items():
        for _ in range(3):
            started = time.perf_counter()
            request()
            samples[name].append(since(started))


def requests_when_repeated(program: str, calendar: Calendar) -> int:
    """Counted in a trace, in a run of its own."""
    with tempfile.TemporaryDirectory() as directory:
        process = Process(program, {"CALDAV_TRACE": directory})
        counts = []
        for _ in range(2):
            time.sleep(SETTLE_SECONDS)
            list_ours(process, calendar)
            counts.append(next(Path(directory).iterdir()).read_text().count('"url":"http'))
        process.finish()
    return counts[1] - counts[0]


def main() -> None:
    ours, peer, *sizes = sys.argv[1:]
    costs = []
    for size in map(int, sizes):
        calendar = Calendar(size)
        results: dict[str, Samples] = {name: defaultdict(list) for name in ("ours", "peer", "bare")}
        for _ in range(PROCESSES if size <= 2000 else PROCESSES_WHEN_LARGE):
            time.sleep(SETTLE_SECONDS)
            run_process(ours, list_ours, calendar, results["ours"])
            run_process(peer, list_peers, calendar, results["peer"])
            run_bare(calendar, results["bare"])
        print(f"\n{os.environ['SCENARIO_SERVER']}, {size} events (medians; load {os.getloadavg()[0]:.1f})")
        print(f"{'':30}{'ours':>10}{'peer':>10}{'peer/ours':>11}")
        for name, samples in results["ours"].items():
            own, other = median(samples), median(results["peer"][name])
            print(f"{name:30}{own:10.1f}{other:10.1f}{other / own:11.1f}")
        print(f"{'requests in a repeated listing':30}{requests_when_repeated(ours, calendar):10}")
        for name, samples in results["bare"].items():
            print(f"{'bare ' + name:30}{median(samples):10.1f}", flush=True)
        costs.append([median(results["ours"][name]) for name in ("CPU for all that, ms", "peak memory, MiB")])
    if len(costs) > 1:
        cpu, memory = (last / first for first, last in zip(costs[0], costs[-1], strict=True))
        print(f"\nFrom {sizes[0]} to {sizes[-1]} events: {cpu:.1f} times our CPU, {memory:.1f} times our memory")


if __name__ == "__main__":
    main()
