"""Checks what the model receives in each host. Start it with tests/hosts/run."""

import argparse
import json
import os
import re
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import account
import feed
import first_run
import remote
import sign_in
from hosts import HOSTS
from model import Json
from session import Session, server

HOST_CUT = re.compile(
    r"<persisted-output>|exceeds maximum allowed|\[OUTPUT TRUNCATED"  # Claude Code
    r"|(?:tokens|chars|characters) truncated|truncated output"  # Codex
    r"|Output too large|characters omitted|Tool output truncated|<tool_output_masked>"  # Gemini CLI
)
OUR_CUT = "…⟦cut⟧"
MOST_PAGES = 100
# What answers yes in a host's dialog, key by key. Gemini CLI has no dialog.
YES = {"claude": [" ", "\r", "\r"], "codex": ["\x1b[A", "\r"]}


@dataclass
class Subject:
    host: str
    variables: dict[str, str]

    @contextmanager
    def session(self, interactive: bool = False, **variables: str) -> Iterator[Session]:
        with (
            server([os.environ["CALDAV_MCP_BINARY"]], account.LOGIN | variables | self.variables) as entry,
            Session(self.host, entry) as session,
        ):
            session.start(interactive)
            yield session


def result(session: Session, tool: str, /, **arguments: Any) -> Json:
    return parse(session.call(tool, **arguments))


def parse(text: str) -> Json:
    """The result's JSON, which every host puts on a line of its own, and which a cut would break."""
    cut = HOST_CUT.search(text)
    assert not cut, f"the host cut a result: {text[max(cut.start() - 100, 0) : cut.end() + 100]!r}"
    lines = [line for line in text.split("\n") if line.startswith("{")]
    assert len(lines) == 1, f"not a result: {text[:500]!r}"
    value = json.loads(lines[0])
    assert not value.get("isError"), text[:500]
    return value.get("structuredContent", value)


def month(subject: Subject, **options: Any) -> str:
    seen: Counter[str] = Counter()
    cursor: Json = {}
    with subject.session() as session:
        for pages in range(1, MOST_PAGES):
            page = result(session, "list_events", calendars=["month"], **account.MONTH, **options, **cursor)
            events = page.get("events", []) + [row for day in page.get("days", []) for row in day["events"]]
            assert page["count"] == len(events), f"page {pages} counts {page['count']} events and has {len(events)}"
            seen.update(event["summary"] for event in events)
            if "truncated" not in page:
                break
            cursor = {"after": page["truncated"]["next_cursor"]}
    expected = Counter(account.MEETINGS.keys())
    assert seen == expected, f"missed {list(expected - seen)}, and too often {list(seen - expected)}"
    return f"{seen.total()} events in {pages} pages"


def journal(subject: Subject) -> str:
    text = ""
    with subject.session() as session:
        ref = result(session, "list_journals", view="agenda", **account.MONTH)["rows"][0]["ref"]
        for parts in range(1, MOST_PAGES):
            part = result(session, "get_journal", id=ref, description_from=len(text))
            shown = part["journal"]["description"]
            text += shown.removeprefix(OUR_CUT).removesuffix(OUR_CUT)
            if not shown.endswith(OUR_CUT):
                break
            assert "description" in part["journal"]["truncated_fields"], f"part {parts} does not name its cut"
            assert f"description_from={len(text)}." in " ".join(part["notes"]), f"at {len(text)}: {part['notes']}"
    same = len(os.path.commonprefix([text, account.DIARY]))
    assert text == account.DIARY, f"{len(text)} characters arrived, of which the first {same} are right"
    return f"{len(text)} characters in {parts} parts"


def busy_year(subject: Subject) -> str:
    busy = []
    window = dict(account.YEAR)
    reached, end = (datetime.fromisoformat(window[edge]).replace(tzinfo=UTC) for edge in ("from", "to"))
    with subject.session() as session:
        for parts in range(1, MOST_PAGES):
            part = result(session, "get_free_busy", calendars=["year"], **window)
            assert datetime.fromisoformat(part["window"]["from"]) == reached, f"part {parts} is of {part['window']}"
            busy += [(datetime.fromisoformat(span["start"]), datetime.fromisoformat(span["end"])) for span in part["busy"]]
            window["from"] = part["window"]["to"]
            reached = datetime.fromisoformat(window["from"])
            if reached == end:
                break
            assert part.get("notes"), f"part {parts} ends early and has no note"
    assert busy == account.BUSY, f"{len(busy)} periods; wrong or missing: {sorted(set(busy) ^ set(account.BUSY))[:3]}"
    return f"{len(busy)} periods in {parts} parts"


VICTIM = "work/victim.ics"


def victim(session: Session) -> str:
    account.put(VICTIM, account.event("victim", "Dentist", datetime(2035, 5, 4, 9, tzinfo=UTC)))
    day = {"from": "2035-05-04", "to": "2035-05-04"}
    return result(session, "list_events", view="agenda", **day)["days"][0]["events"][0]["ref"]


def delete_headless(subject: Subject) -> str:
    with subject.session() as session:
        reply = session.call("delete_event", id=victim(session))
        assert account.exists(VICTIM), "deleted unasked"
        refusal = "Not confirmed" if subject.host in YES else "Confirmation needed"
        assert refusal in reply and "Nothing was changed" in reply, reply
    return f"kept: {refusal}"


def delete_by_token(subject: Subject) -> str:
    with subject.session(ELICITATION="false") as session:
        ref = victim(session)
        reply = session.call("delete_event", id=ref)
        assert account.exists(VICTIM), "deleted by the first call"
        token = re.search(r'confirm_token=\\*"(\w+)', reply)
        assert token, reply
        session.call("delete_event", id=ref, confirm_token="0" * len(token[1]))
        assert account.exists(VICTIM), "deleted with a made-up token"
        assert result(session, "delete_event", id=ref, confirm_token=token[1])["deleted"]
        assert not account.exists(VICTIM), "not deleted with the token"
    return "deleted with the token only"


def answer(session: Session, ref: str, keys: list[str]) -> str:
    session.send("delete_event", {"id": ref})
    session.wait_for_screen("Delete the event")
    assert account.exists(VICTIM), "deleted before the answer"
    for key in keys:
        # Hosts ignore keys for a moment after a dialog opens, and take quick ones for a paste.
        time.sleep(1)
        if not session.answered():
            session.press(key)
    return session.receive()


def delete_in_dialog(subject: Subject) -> str:
    with subject.session(interactive=True) as session:
        ref = victim(session)
        reply = answer(session, ref, ["\r"] * 3)
        assert account.exists(VICTIM), "deleted by Enter alone"
        assert "Nothing was changed" in reply, reply
        assert parse(answer(session, ref, YES[subject.host]))["deleted"]
        assert not account.exists(VICTIM), "not deleted after a yes"
    return "kept after Enter, deleted after a yes"


def delete_over_http(subject: Subject) -> str:
    delete = delete_in_dialog if subject.host in YES else delete_by_token
    return delete(remote.Subject(subject.host, subject.variables))


def oauth(subject: Subject) -> str:
    day = {"from": "2036-03-01", "to": "2036-03-01", "calendars": ["month"], "view": "agenda"}
    with sign_in.signed_in(subject.host, subject.variables) as (session, owner):
        [events] = [one["events"] for one in result(session, "list_events", **day)["days"]]
        assert {event["summary"] for event in events} == set(list(account.MEETINGS)[:10]), events
        [grant] = owner.grants()
        owner.run("grants", "revoke", grant)
        reply = session.call("list_events", **day)
        assert "union 000" not in reply, f"listed after the revocation: {reply[:500]}"
    return f"{len(events)} events after a sign-in and a restart, and none after a revocation"


def login(subject: Subject) -> str:
    with first_run.cyrus() as cyrus, Session(subject.host, None) as session:
        first_run.set_up(session, subject.host, cyrus)
        session.start()
        both = result(session, "get_free_busy", **first_run.SEARCH)
        free = [(datetime.fromisoformat(slot["start"]), datetime.fromisoformat(slot["end"])) for slot in both["free"]]
        assert free == [first_run.FREE_IN_BOTH], both
        cyrus.stop()
        started = time.monotonic()
        one = result(session, "get_free_busy", **first_run.SEARCH)
        seconds = time.monotonic() - started
        assert seconds < first_run.PROMISED_SECONDS, f"the answer took {seconds:.1f} s"
        assert "free" not in one and one["busy"], one
        assert all(name.startswith("office:") for name in one["incomplete"]) and "office" in " ".join(one["notes"]), one
    return f"one slot is free in both; without Cyrus none is offered, after {seconds:.1f} s"


def feed_and_account(subject: Subject) -> str:
    nine, ten, eleven, noon = (datetime(2039, 2, 1, hour, tzinfo=UTC) for hour in range(9, 13))
    account.put("work/run.ics", account.event("run", "School run", nine))
    with (
        feed.published(account.event("review", "Review", eleven)) as link,
        subject.session(CALDAV_FEEDS=f"outlook={link}") as session,
    ):
        both = result(session, "get_free_busy", **{"from": nine.isoformat(), "to": noon.isoformat()}, min_minutes=60)
        free = [(datetime.fromisoformat(slot["start"]), datetime.fromisoformat(slot["end"])) for slot in both["free"]]
        assert free == [(ten, eleven)], both
        assert feed.KEY not in json.dumps(session.script.requests), "the model has got the link"
    return "one slot is free in the feed and on Radicale"


CHECKS: dict[str, Callable[[Subject], str]] = {
    "month": month,
    "month-500": lambda subject: month(subject, limit=500),
    "agenda": lambda subject: month(subject, view="agenda"),
    "agenda-500": lambda subject: month(subject, view="agenda", limit=500),
    "journal": journal,
    "busy-year": busy_year,
    "http-month": lambda subject: month(remote.Subject(subject.host, subject.variables)),
    "http-delete": delete_over_http,
    "oauth": oauth,
    "delete-headless": delete_headless,
    "delete-token": delete_by_token,
    "delete-dialog": delete_in_dialog,
    "login": login,
    "feed": feed_and_account,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/hosts/run", description="Checks what the model receives in each host.")
    parser.add_argument("--host", action="append", choices=HOSTS, help="default: all")
    parser.add_argument("--check", action="append", choices=CHECKS, help="default: all")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="for the server")
    options = parser.parse_args()
    account.fill()
    failed = False
    for host in options.host or HOSTS:
        subject = Subject(host, dict(pair.split("=", 1) for pair in options.env))
        for name in options.check or CHECKS:
            if CHECKS[name] is delete_in_dialog and host not in YES:
                continue
            started = time.monotonic()
            try:
                outcome = f"ok      {CHECKS[name](subject)}"
            except (AssertionError, LookupError, ValueError):
                failed = True
                outcome = f"FAILED\n{traceback.format_exc(limit=-2)}"
            print(f"{host:7} {name:16} {time.monotonic() - started:3.0f} s  {outcome}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
