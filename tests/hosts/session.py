"""One conversation in a real host, in which the caller plays the model and, at a terminal, the user."""

import os
import pty
import re
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

import model
from hosts import HOSTS
from model import SERVER, Json

PATIENCE = 60
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")


@contextmanager
def server(command: list[str], variables: dict[str, str], url: str = "", bearer: str = "") -> Iterator[Json]:
    """Yields a host's entry for the server. The host starts a stdio server; one that serves `url` is started here."""
    if not url:
        yield {"command": command[0], "args": command[1:], "env": variables}
        return
    with subprocess.Popen(command, env={"PATH": os.environ["PATH"], **variables}, stdout=sys.stderr) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while not listens(urlsplit(url).port or 80):
                assert process.poll() is None and time.monotonic() < deadline, f"nothing listens at {url}"
                time.sleep(0.05)
            yield {"url": url, "headers": {"Authorization": f"Bearer {bearer}"} if bearer else {}}
        finally:
            process.terminate()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Session(ExitStack):
    """A host with a scratch home and a dummy key. Without an `entry` it has no server until `run` adds one."""

    def __init__(self, host: str, entry: Json | None, variables: dict[str, str] | None = None) -> None:
        if os.environ.get("ISOLATED_NETWORK") != os.readlink("/proc/self/ns/net"):
            sys.exit("A host may run only without a network: start this through tests/hosts/run.")
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        for folder in ("project", "tmp"):
            (self.home / folder).mkdir()
        self.script = model.Script()
        api = self.enter_context(model.serve(self.script))
        self.callback(api.shutdown)
        self.launch = HOSTS[host](self.home, f"http://127.0.0.1:{api.server_port}", {SERVER: entry} if entry else {})
        self.variables = {
            "TZ": "UTC",
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": f"{os.environ['HOSTS_BIN']}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            **self.launch.variables,
            **(variables or {}),
        }
        self.output = b""

    def run(self, line: str) -> str:
        """Runs a shell line, such as `claude mcp add ...`, as the host's user, and returns what it printed."""
        options: Json = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, "timeout": PATIENCE}
        return subprocess.run(line, shell=True, check=True, env=self.variables, cwd=self.home / "project", **options).stdout

    def start(self, interactive: bool = False, command: list[str] | None = None) -> None:
        """Starts the host, or else `command`."""
        self.drawn = len(self.output)
        self.terminal, inner = pty.openpty() if interactive else os.pipe()
        if interactive:
            termios.tcsetwinsize(inner, (50, 200))
        self.process = subprocess.Popen(
            command or (self.launch.interactive if interactive else self.launch.headless),
            env=self.variables,
            cwd=self.home / "project",
            stdin=inner if interactive else subprocess.DEVNULL,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
        )
        os.close(inner)
        Thread(target=self.watch, args=[interactive], daemon=True).start()
        self.callback(self.stop)

    def watch(self, interactive: bool) -> None:
        with suppress(OSError), open(self.terminal, "rb", buffering=0) as terminal:
            while chunk := terminal.read(65536):
                self.output += chunk
                # Codex waits to be told where the cursor is.
                if interactive and b"\x1b[6n" in chunk:
                    self.press("\x1b[1;1R")

    def stop(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def screen(self, since: int = 0) -> str:
        return ESCAPES.sub("", self.output[since:].decode(errors="replace"))

    def press(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def type_line(self, text: str) -> None:
        """Types `text` and Enter, with pauses, since hosts take quick keys for a paste."""
        for keys in (text, "\r"):
            time.sleep(1)
            self.press(keys)

    def wait(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, f"waited in vain for {what}. The host printed:\n{self.screen()[-3000:]}"
            time.sleep(0.02)

    def wait_for_screen(self, text: str) -> None:
        """Waits until `text` is drawn after the latest call. Hosts draw some spaces as moves of the cursor."""
        self.wait(repr(text), lambda: "".join(text.split()) in "".join(self.screen(self.drawn).split()))

    def send(self, tool: str, arguments: Json) -> None:
        self.drawn = len(self.output)
        self.script.calls.put({"tool": tool, "arguments": arguments})

    def answered(self) -> bool:
        return not self.script.results.empty()

    def receive(self) -> str:
        self.wait("a result", self.answered)
        return self.script.results.get()

    def call(self, tool: str, /, **arguments: Any) -> str:
        """Returns the text that the model received, after whatever the host did to the result."""
        self.send(tool, arguments)
        return self.receive()
