"""A host that signs in over OAuth, set up by its lines in docs/remote.md."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import account
from remote import GUIDE, allow_tools
from session import Session

sys.path.append(str(Path(__file__).parents[1] / "clients"))
from owner import Owner


def add_browser(session: Session) -> Path:
    """Gives the host a browser that only notes the address that it should open, in the file that is returned."""
    script, noted = session.home / "xdg-open", session.home / "opened"
    script.write_text(f'#!/bin/sh\necho "$1" >{noted}.new && mv {noted}.new {noted}\n')
    script.chmod(0o755)
    session.variables |= {"BROWSER": str(script), "DISPLAY": ":0", "PATH": f"{session.home}:{session.variables['PATH']}"}
    return noted


def sign_in(session: Session, host: str, owner: Owner) -> None:
    [line] = re.findall(rf"^{host} mcp add (?!.*CALDAV_HTTP_TOKEN).*\$URL.*", GUIDE, re.MULTILINE)
    opened = add_browser(session)
    session.start(interactive=True, command=["sh", "-c", line])
    if host == "gemini":
        session.wait_for_screen("Type your message")
        session.type_line(re.search(r"/mcp auth \w+", line)[0])
        session.wait_for_screen("Do you want to continue?")
        session.type_line("")
    session.wait("a browser", opened.exists)
    owner.approve(opened.read_text().strip())
    if host == "gemini":
        session.wait_for_screen("Successfully authenticated")
        session.stop()
    else:
        assert session.process.wait(60) == 0, session.screen()


@contextmanager
def signed_in(host: str, variables: dict[str, str]) -> Iterator[tuple[Session, Owner]]:
    """Yields a headless session that has only what the sign-in has left in the host's home."""
    with (
        Owner([os.environ["CALDAV_MCP_BINARY"]], account.LOGIN | variables) as owner,
        Session(host, None, {"URL": owner.url}) as session,
    ):
        sign_in(session, host, owner)
        allow_tools(session, host)
        owner.restart()
        session.start()
        yield session, owner
