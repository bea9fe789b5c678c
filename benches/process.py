"""Driving an MCP server, and reading what it costs from /proc."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any


def peak_mebibytes(pid: int) -> float | None:
    """The most memory that a child process has had so far, or None if it has ended."""
    # Not ru_maxrss, which starts at the size of the process that forked.
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else None


class Process:
    """An MCP server on stdio."""

    def __init__(self, program: str, variables: dict[str, str]) -> None:
        self.child = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **variables}
        )
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.write({"method": "notifications/initialized"})
        self.request("tools/list", {})

    def write(self, message: dict[str, Any]) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.child.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.child.stdout
        self.write({"id": 1, "method": method, "params": params})
        line = self.child.stdout.readline()
        if not line:
            raise SystemExit(f"The program ended before it answered {method}.")
        return json.loads(line)["result"]

    def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def succeed(self, tool: str, arguments: dict[str, Any]) -> Any:
        result = self.call(tool, arguments)
        if result.get("isError"):
            raise SystemExit(result["content"][0]["text"])
        return result

    def cpu_seconds(self) -> float:
        """So far, in steps of a clock tick."""
        user, system = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        peak = peak_mebibytes(self.child.pid)
        assert peak is not None
        return peak

    def finish(self) -> tuple[float, float]:
        """Its CPU time in milliseconds and its peak memory in MiB."""
        assert self.child.stdin
        peak = self.peak_mebibytes()
        self.child.stdin.close()
        _, _, usage = os.wait4(self.child.pid, 0)
        return (usage.ru_utime + usage.ru_stime) * 1000, peak
