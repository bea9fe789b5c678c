"""Times mixed calls by many clients over HTTP, and by one client beside stdio. Started by benches/run.

Usage: http_load.py BINARY EVENTS CLIENTS CALLS
"""

import http.client
import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from account import SERVER, Calendar
from entries import TODAY, plain
from process import Process

Json = dict[str, Any]
TOKEN = secrets.token_hex(32)
LEGACY, MODERN = "2025-11-25", "2026-07-28"
MIX = [
    *["list_events", "get_event", "search_events", "list_events", "get_free_busy"],
    *["list_events", "get_event", "list_calendars", "search_events", "update_event"],
]
MOST_TAIL = 5
MOST_GROWTH = 1.1
ROUNDS_ALONE = 20


@dataclass
class Listener:
    pid: int
    address: str

    def mebibytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextmanager
def listening(program: str, variables: dict[str, str]) -> Iterator[Listener]:
    command, variables = [program, "serve", "--http", "127.0.0.1:0"], variables | {"CALDAV_HTTP_TOKEN": TOKEN}
    with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stderr
            line = child.stderr.readline()
            if not (address := re.search(r"http://(.+)/mcp", line)):
                raise SystemExit(line)
            yield Listener(child.pid, address[1])
        finally:
            child.terminate()


class Client:
    """One connection, kept open between calls."""

    def __init__(self, listener: Listener, revision: str) -> None:
        self.connection = http.client.HTTPConnection(listener.address)
        self.headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self.revision = revision
        if revision == LEGACY:
            self.request("initialize", {"protocolVersion": LEGACY, "capabilities": {}})

    def request(self, method: str, params: Json) -> Any:
        headers = self.headers | {"MCP-Protocol-Version": self.revision}
        if self.revision == MODERN:
            meta = {"protocolVersion": MODERN, "clientCapabilities": {}}
            params = params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}
            headers |= {"Mcp-Method": method, "Mcp-Name": params["name"]}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        response = self.connection.getresponse()
        body = response.read()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        # A slow answer comes as the last of some events.
        reply = json.loads(body.rstrip().rpartition(b"\n")[2].removeprefix(b"data: "))
        return reply.get("result") or {"isError": True, "content": [{"text": f"HTTP {response.status}: {reply}"}]}

    def call(self, tool: str, arguments: Json) -> Any:
        return self.request("tools/call", {"name": tool, "arguments": arguments})


def day(number: int) -> str:
    return f"{TODAY + timedelta(days=number):%Y-%m-%d}"


def arguments_of(tool: str, number: int, event: str) -> Json:
    week = {"from": day(number % 21), "to": day(number % 21 + 7)}
    by_tool: dict[str, Json] = {
        "list_events": week,
        "search_events": week | {"query": f"Room {number % 20}"},
        "get_free_busy": week | {"min_minutes": 45},
        "list_calendars": {},
        "get_event": {"id": event},
        "update_event": {"id": event, "location": f"Desk {secrets.token_hex(4)}"},
    }
    return by_tool[tool]


@dataclass
class Sample:
    tool: str
    millis: float
    error: str | None


def timed(call: Callable[[str, Json], Any], number: int, event: str) -> Sample:
    tool = MIX[number % len(MIX)]
    arguments, started = arguments_of(tool, number, event), time.perf_counter()
    result = call(tool, arguments)
    millis = (time.perf_counter() - started) * 1000
    return Sample(tool, millis, result["content"][0]["text"] if result.get("isError") else None)


def by_tool(samples: list[Sample]) -> dict[str, list[float]]:
    times = defaultdict(list)
    for sample in samples:
        times[sample.tool].append(sample.millis)
    return {**times, "all": [sample.millis for sample in samples]}


def count_errors(samples: list[Sample]) -> int:
    errors = [f"{sample.tool}: {sample.error}" for sample in samples if sample.error]
    print(f"errors: {len(errors)}", *sorted(set(errors))[:5], sep="\n  ")
    return len(errors)


def alone(stdio: Process, client: Client, event: str) -> bool:
    """The two take turns. Each meets the write of its own last round and that of the other."""
    samples: tuple[list[Sample], list[Sample]] = ([], [])
    for first in range(0, (ROUNDS_ALONE + 1) * len(MIX), len(MIX)):
        for call, taken in zip((stdio.call, client.call), samples, strict=True):
            one_round = [timed(call, first + number, event) for number in range(len(MIX))]
            # The first round warms the cache.
            taken += one_round if first else []
    print(f"{'one client, median ms':24}{'stdio':>9}{'HTTP':>9}{'overhead':>9}")
    on_stdio, over_http = map(by_tool, samples)
    for tool in on_stdio:
        near, far = median(on_stdio[tool]), median(over_http[tool])
        print(f"{tool:24}{near:9.2f}{far:9.2f}{far - near:+9.2f}")
    return count_errors(samples[0] + samples[1]) == 0


def together(listener: Listener, events: list[str], calls: int) -> bool:
    """Each client edits an event of its own, and calls again as soon as it is answered. Half speak each era."""
    samples: list[Sample] = []
    memory: list[float] = []

    def work(place: int) -> None:
        client = Client(listener, (LEGACY, MODERN)[place % 2])
        for number in range(calls // len(events)):
            samples.append(timed(client.call, place + number, events[place]))
            memory.append(listener.mebibytes())

    started = time.perf_counter()
    with ThreadPoolExecutor(len(events)) as pool:
        list(pool.map(work, range(len(events))))
    print(f"\n{len(events)} clients made {len(samples)} calls, {len(samples) / (time.perf_counter() - started):.0f} a second")
    print(f"{'ms':24}{'median':>9}{'99th':>9}")
    spread = {tool: (median(times), quantiles(times, n=100)[98]) for tool, times in by_tool(samples).items()}
    for tool, (middle, tail) in spread.items():
        print(f"{tool:24}{middle:9.1f}{tail:9.1f}")
    ratio = spread["all"][1] / spread["all"][0]
    print(f"99th percentile: {ratio:.1f} times the median (aim: {MOST_TAIL})")
    tenth = len(memory) // 10
    # Medians, since the allocator takes and gives back a few MiB all the time.
    first, last = median(memory[:tenth]), median(memory[-tenth:])
    print(f"memory in the first and last {tenth} calls: {first:.1f} and {last:.1f} MiB (aim: {MOST_GROWTH} times at most)")
    print(f"peak memory: {max(memory):.1f} MiB")
    return count_errors(samples) == 0 and ratio <= MOST_TAIL and last <= first * MOST_GROWTH


def main() -> None:
    program, (size, clients, calls) = sys.argv[1], map(int, sys.argv[2:])
    variables = {"CALDAV_CALENDARS": Calendar("load", [plain(number, size) for number in range(size)]).path}
    print(f"\n{SERVER}, {size} events (load {os.getloadavg()[0]:.1f})")
    stdio = Process(program, variables)
    created = (stdio.succeed("create_event", {"summary": "Desk", "start": f"{day(n % 28)}T19:00"}) for n in range(clients))
    events = [result["structuredContent"]["id"] for result in created]
    with listening(program, variables) as listener:
        is_good = alone(stdio, Client(listener, LEGACY), events[0])
        stdio.finish()
        if not (together(listener, events, calls) and is_good):
            raise SystemExit("An aim was missed.")


if __name__ == "__main__":
    main()
