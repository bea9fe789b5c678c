"""What the account holds, written and read past the server under test."""

import base64
import os
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta

LOGIN = {name: os.environ[name] for name in ["CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD"]} | {"TZ": "UTC"}
HOME = os.environ["SCENARIO_HOME"]

MONTH = {"from": "2036-03-01", "to": "2036-04-01"}
# Three at a time start together, so that pages end among equals.
MEETINGS = {
    f"Réunion {number:03} über \"Q2\" 会議": datetime(2036, 3, 1 + number // 10, 8 + number % 10 // 3, tzinfo=UTC)
    for number in range(300)
}

YEAR = {"from": "2037-01-01", "to": "2038-01-01"}
HOURS = (8, 11, 14, 17)
BUSY = [
    (start, start + timedelta(hours=1))
    for start in (datetime(2037, 1, 1, hour, tzinfo=UTC) + timedelta(day) for day in range(365) for hour in HOURS)
]

# Quotes and line ends grow with each layer of JSON, and the other scripts take more bytes than characters.
DIARY = "".join(f'Line {number:04}: "café" and 日記 🙂 in C:\\notes.\n' for number in range(3000))[:99_999] + "."


def request(method: str, path: str, body: str = "", home: str = HOME) -> None:
    login = base64.b64encode(f"{LOGIN['CALDAV_USERNAME']}:{LOGIN['CALDAV_PASSWORD']}".encode()).decode()
    headers = {"Authorization": f"Basic {login}", "Content-Type": "text/calendar; charset=utf-8"}
    urllib.request.urlopen(urllib.request.Request(home + path, body.encode(), headers, method=method)).close()


def exists(path: str) -> bool:
    try:
        request("GET", path)
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        return False
    return True


def calendar(*components: list[str]) -> str:
    lines = [line for component in components for line in component]
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Test//EN", *lines, "END:VCALENDAR", ""])


def put(path: str, *components: list[str], home: str = HOME) -> None:
    """Writes an entry or, as Radicale allows, a whole calendar."""
    request("PUT", path, calendar(*components), home)


def component(kind: str, uid: str, summary: str, start: datetime, *lines: str) -> list[str]:
    head = [f"UID:{uid}", "DTSTAMP:20200101T000000Z", f"SUMMARY:{summary}", f"DTSTART:{start:%Y%m%dT%H%M%SZ}"]
    return [f"BEGIN:{kind}", *head, *lines, f"END:{kind}"]


def event(uid: str, summary: str, start: datetime, *lines: str) -> list[str]:
    return component("VEVENT", uid, summary, start, "DURATION:PT1H", *lines)


def fill() -> None:
    details = [
        "LOCATION:Salle de conférence 4\\, second floor\\, past the kitchen",
        "DESCRIPTION:" + "Go through the plan.\\n" * 8,
        "ORGANIZER;CN=Carol:mailto:carol@example.test",
        "ATTENDEE;CN=Dan;PARTSTAT=ACCEPTED:mailto:dan@example.test",
    ]
    put("month/", *(event(f"m{number}", *meeting, *details) for number, meeting in enumerate(MEETINGS.items())))
    put("year/", *(event(f"y{start.hour}", "Round", start, "RRULE:FREQ=DAILY;COUNT=365") for start, _ in BUSY[: len(HOURS)]))
    text = DIARY.replace("\\", "\\\\").replace("\n", "\\n")
    put("home/diary.ics", component("VJOURNAL", "diary", "Diary", MEETINGS[min(MEETINGS)], f"DESCRIPTION:{text}"))
