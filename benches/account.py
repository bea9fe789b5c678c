"""The calendar under test, over bare HTTP: filling it, and the requests that set the floor."""

import base64
import gzip
import http.client
import os
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
WINDOW = (TODAY, TODAY + timedelta(days=30))
NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
PROPERTIES = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"


def compact(time: datetime) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ")


def event(number: int, total: int) -> str:
    """One of `total` events spread over the year before and after today. Every tenth repeats for half a year."""
    start = TODAY + timedelta(days=number * 730 // total - 365, hours=7 + number % 11)
    rule = "RRULE:FREQ=WEEKLY;COUNT=26\r\n" if number % 10 == 0 else ""
    return (
        f"BEGIN:VEVENT\r\nUID:bench-{total}-{number}\r\nDTSTAMP:20250101T000000Z\r\n"
        f"DTSTART:{compact(start)}\r\nDTEND:{compact(start + timedelta(minutes=45))}\r\n{rule}"
        f"SUMMARY:Meeting {number}\r\nLOCATION:Room {number % 20}\r\n"
        "DESCRIPTION:Go through the open points and agree on who does what next.\r\nEND:VEVENT\r\n"
    )


def wrapped(events: str) -> str:
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//caldav-mcp//bench//EN\r\n{events}END:VCALENDAR\r\n"


class Calendar:
    """A new calendar of `size` events on the server that tests/servers/run started."""

    def __init__(self, size: int) -> None:
        self.url = f"{os.environ['SCENARIO_HOME']}bench{size}/"
        self.path = urlsplit(self.url).path
        self.connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        self.send("MKCALENDAR", "", "")
        if os.environ["SCENARIO_SERVER"] == "radicale":
            # Radicale scans the calendar on each PUT, but takes a whole one in a single request.
            self.send("PUT", "", wrapped("".join(event(number, size) for number in range(size))))
        else:
            for number in range(size):
                self.send("PUT", f"{number}.ics", wrapped(event(number, size)))
        self.token = ""
        # The first sync also lets the server build its own caches before anything is timed.
        self.catch_up()

    def catch_up(self) -> None:
        # Without data, since Radicale refuses a report of more than 10,000 events.
        found = re.search(r"sync-token>([^<]+)<", self.sync("<d:prop><d:getetag/></d:prop>"))
        if not found:
            raise SystemExit("The server gave no sync token.")
        self.token = found[1]

    def send(self, method: str, name: str, body: str, depth: str = "0") -> str:
        login = f"{os.environ['CALDAV_USERNAME']}:{os.environ['CALDAV_PASSWORD']}"
        headers = {
            "Authorization": "Basic " + base64.b64encode(login.encode()).decode(),
            "Content-Type": "text/calendar" if method == "PUT" else "application/xml",
            "Accept-Encoding": "gzip",
            "Depth": depth,
        }
        self.connection.request(method, self.path + name, body.encode(), headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise SystemExit(f"{method} failed with HTTP {response.status}.")
        return (gzip.decompress(content) if response.getheader("Content-Encoding") == "gzip" else content).decode()

    def add_event(self) -> None:
        """One inside the window, as another client would."""
        self.send("PUT", "extra.ics", wrapped(event(51, 100)))

    def remove_event(self) -> None:
        self.send("DELETE", "extra.ics", "")

    def sync(self, properties: str = PROPERTIES) -> str:
        token = f"<d:sync-token>{self.token}</d:sync-token><d:sync-level>1</d:sync-level>"
        return self.send("REPORT", "", f"<d:sync-collection {NAMESPACES}>{token}{properties}</d:sync-collection>")

    def range_query(self) -> str:
        condition = f'<c:time-range start="{compact(WINDOW[0])}" end="{compact(WINDOW[1])}"/>'
        events = f'<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">{condition}</c:comp-filter></c:comp-filter>'
        body = f"<c:calendar-query {NAMESPACES}>{PROPERTIES}<c:filter>{events}</c:filter></c:calendar-query>"
        return self.send("REPORT", "", body, depth="1")
