"""Runs measure.py for each server and case, and prints each ratio beside its target. Started by benches/run."""

import argparse
import json
import math
import operator
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import Figure

HERE = Path(__file__).resolve().parent
DEFAULT_RUNS = ["radicale:2000", "radicale:20000", "radicale:realistic", "cyrus:2000", "cyrus:20000"]
ROUNDS = 5
ROUNDS_WHEN_LARGE = 3
RELATIONS = {"at least": operator.ge, "over": operator.gt, "at most": operator.le, "under": operator.lt}


@dataclass
class Medians:
    ours: dict[str, float]
    peer: dict[str, float]

    def of_the_peer(self, figure: Figure) -> float:
        """A figure of the peer, or NaN if the peer has failed."""
        return self.peer.get(figure, math.nan)


@dataclass
class Target:
    name: str
    value: float
    relation: str
    bound: float

    def is_met(self) -> bool:
        return bool(RELATIONS[self.relation](self.value, self.bound))

    def __str__(self) -> str:
        aim = f"{self.relation} {self.bound:g}"
        if math.isnan(self.value):
            return f"  {self.name:54}{'':8}   {aim:14}NOT MEASURED, as the peer failed"
        return f"  {self.name:54}{self.value:8.2f}   {aim:14}{'met' if self.is_met() else 'MISSED'}"


def first_answer_targets(server: str, is_large: bool, medians: Medians) -> Iterator[Target]:
    ours, peer = medians.ours, medians.of_the_peer
    first = ours[Figure.FIRST]
    name, speedup = "no cache: times faster than the peer", peer(Figure.FIRST) / first
    if server == "radicale":
        yield Target(name, speedup, "at least", 1.5 if is_large else 3)
        if is_large:
            yield Target("no cache: times a bare range query", first / ours[Figure.BARE_RANGE], "at most", 1.3)
    if server == "external":
        if not is_large:
            yield Target(name, speedup, "over", 1)
        yield Target("no cache: times a bare full sync", first / ours[Figure.BARE_SYNC], "at most", 2)
    if server in ("radicale", "cyrus"):
        speedup = peer(Figure.FIRST) / ours[Figure.RESTART]
        yield Target("cache on disk: times faster than the peer", speedup, "at least", 2 if is_large else 4)


def targets(server: str, case: str, results: dict[str, Medians]) -> Iterator[Target]:
    medians = results[f"{server}:{case}"]
    ours, peer = medians.ours, medians.of_the_peer
    if case == "realistic":
        yield Target("round trips of a restart", ours[Figure.ROUND_TRIPS], "at most", 4)
    if case not in ("2000", "20000"):
        return

    def share(figure: Figure) -> float:
        return ours[figure] / peer(figure)

    is_large = case == "20000"
    yield from first_answer_targets(server, is_large, medians)
    yield Target("after an edit: times the peer's time", share(Figure.AFTER_EDIT), "at most", 1.1)
    yield Target("after a pause: times the peer's time", share(Figure.AFTER_PAUSE), "at most", 1.1)
    yield Target("straight after the last: times faster than the peer", 1 / share(Figure.REPEATED), "at least", 6)
    relation, bound = ("under", 0.5) if is_large else ("at most", 0.2)
    yield Target("peak memory: share of the peer's", share(Figure.MEMORY), relation, bound)
    if is_large:
        # Ids need no search, so a search for each ref shows as a multiple of their time.
        ratio = ours[Figure.BATCH_BY_REFS] / ours[Figure.BATCH_BY_IDS]
        yield Target("a batch by refs: times the same by ids", ratio, "at most", 2)
        if small := results.get(f"{server}:2000"):
            yield Target("CPU: times that for 2,000 events", ours[Figure.CPU] / small.ours[Figure.CPU], "at most", 11)


def measure(server: str, case: str, options: argparse.Namespace) -> Medians:
    rounds = options.rounds
    if rounds is None:
        rounds = ROUNDS if case.isdigit() and int(case) <= 2000 else ROUNDS_WHEN_LARGE
    command = [sys.executable, HERE / "measure.py", options.program, options.peer, case, str(rounds)]
    if server == "external":
        variables = {"SCENARIO_SERVER": server}
    else:
        # Each case has a server of its own, because the calendars of another would slow the discovery.
        variables = {"SERVER_STATE": str(options.state / f"{server}-{case}")}
        command = [HERE.parent / "tests/servers/run", server, "--", *command]
    finished = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode != 0:
        raise SystemExit(f"The run {server}:{case} failed.")
    return Medians(**json.loads(finished.stdout.splitlines()[-1]))


def print_figures(run: str, medians: Medians) -> None:
    print(f"\n{f'{run} (medians; load {os.getloadavg()[0]:.1f})':54}{'ours':>10}{'peer':>10}")
    for figure in Figure:
        cells = [f"{column[figure]:10.1f}" for column in (medians.ours, medians.peer) if figure in column]
        if cells:
            print(f"  {figure:52}{''.join(cells)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run speed")
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="SERVER:CASE",
        default=DEFAULT_RUNS,
        help="a server of tests/servers/run, and a number of events or `realistic`. The server `external` is the one "
        "that CALDAV_URL, CALDAV_USERNAME, CALDAV_PASSWORD and SCENARIO_HOME (the URL of the calendars) describe",
    )
    parser.add_argument("--rounds", type=int, help="how many processes of each program. 0 only fills the calendars")
    parser.add_argument("--state", type=Path, required=True, help="where the servers keep their data between runs")
    parser.add_argument("--program", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peer", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    results: dict[str, Medians] = {}
    missed = 0
    for run in options.runs:
        server, _, case = run.partition(":")
        if case != "realistic" and not case.isdigit():
            parser.error(f"{run} is not of the form radicale:2000 or radicale:realistic")
        results[run] = measure(server, case, options)
        if options.rounds == 0:
            continue
        print_figures(run, results[run])
        print()
        for target in targets(server, case, results):
            print(target, flush=True)
            missed += not target.is_met()
    if missed:
        raise SystemExit(f"\nTargets missed or not measured: {missed}")


if __name__ == "__main__":
    main()
