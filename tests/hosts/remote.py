"""A host that reaches the server over HTTP, set up by its line in docs/remote.md."""

import os
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import account
from first_run import trust_in_gemini
from model import SERVER
from session import Session, server

GUIDE = (Path(__file__).parents[2] / "docs/remote.md").read_text()


def allow_tools(session: Session, host: str) -> None:
    """The guide's line leaves the host's own question before each tool on, which is not the dialog under test."""
    if host == "gemini":
        trust_in_gemini(session.home / ".gemini/settings.json")
    elif host == "codex":
        for command in (session.launch.headless, session.launch.interactive):
            for setting in ("required=true", 'default_tools_approval_mode="approve"'):
                command += ["--config", f"mcp_servers.{SERVER}.{setting}"]


@dataclass
class Subject:
    host: str
    variables: dict[str, str]

    @contextmanager
    def session(self, interactive: bool = False, **variables: str) -> Iterator[Session]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        url, token = f"http://{address}/mcp", {"CALDAV_HTTP_TOKEN": secrets.token_hex(32)}
        command = [os.environ["CALDAV_MCP_BINARY"], "serve", "--http", address]
        [line] = re.findall(rf"^{self.host} mcp add .*CALDAV_HTTP_TOKEN.*", GUIDE, re.MULTILINE)
        with (
            server(command, account.LOGIN | variables | self.variables | token, url),
            Session(self.host, None, token | {"URL": url}) as session,
        ):
            session.run(line)
            allow_tools(session, self.host)
            session.start(interactive)
            yield session
