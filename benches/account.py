"""A calendar under test, over bare HTTP: filling it, and the requests that set the floor."""

import base64
import gzip
import http.client
import os
import re
from urllib.parse import urlsplit

from entries import WINDOW, Event, compact, wrapped

NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
ETAGS = "<d:prop><d:getetag/></d:prop>"
DATA = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
NAMES_IN_A_MULTIGET = 500
SERVER = os.environ["SCENARIO_SERVER"]


class Calendar:
    """A new calendar on the server that tests/servers/run started."""

    def __init__(self, name: str, events: list[Event]) -> None:
        home = urlsplit(os.environ["SCENARIO_HOME"])
        self.path = f"{home.path}{name}/"
        self.connection = http.client.HTTPConnection(home.netloc)
        self.send("MKCALENDAR", "", "")
        if SERVER == "radicale":
            # Radicale scans the calendar on each PUT, but takes a whole one in a single request.
            self.send("PUT", "", wrapped(events))
        else:
            for number, event in enumerate(events):
                self.put(f"{number}.ics", event)
        self.token = ""
        # These let the server build its own caches before anything is timed. Debian's sabre/dav has no sync.
        self.list_etags()
        if SERVER != "sabre":
            self.sync()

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

    def put(self, name: str, event: Event) -> None:
        self.send("PUT", name, wrapped([event]))

    def sync(self) -> None:
        """Without data, since Radicale refuses a report of more than 10,000 events."""
        token = f"<d:sync-token>{self.token}</d:sync-token><d:sync-level>1</d:sync-level>"
        reply = self.send("REPORT", "", f"<d:sync-collection {NAMESPACES}>{token}{ETAGS}</d:sync-collection>")
        self.token = re.findall(r"sync-token>([^<]+)<", reply)[0]

    def query(self, properties: str, condition: str = "") -> str:
        condition = f'<c:filter><c:comp-filter name="VCALENDAR">{condition}</c:comp-filter></c:filter>'
        return self.send("REPORT", "", f"<c:calendar-query {NAMESPACES}>{properties}{condition}</c:calendar-query>", "1")

    def range_query(self) -> str:
        span = f'<c:time-range start="{compact(WINDOW[0])}" end="{compact(WINDOW[1])}"/>'
        return self.query(DATA, f'<c:comp-filter name="VEVENT">{span}</c:comp-filter>')

    def list_etags(self) -> str:
        """Radicale answers this query in half the time of a PROPFIND."""
        if SERVER == "radicale":
            return self.query(ETAGS)
        return self.send("PROPFIND", "", f"<d:propfind {NAMESPACES}>{ETAGS}</d:propfind>", "1")

    def list_and_fetch(self) -> None:
        hrefs = [f"<d:href>{href}</d:href>" for href in re.findall(r"href>([^<]+\.ics)<", self.list_etags())]
        for first in range(0, len(hrefs), NAMES_IN_A_MULTIGET):
            names = "".join(hrefs[first : first + NAMES_IN_A_MULTIGET])
            self.send("REPORT", "", f"<c:calendar-multiget {NAMESPACES}>{DATA}{names}</c:calendar-multiget>", "1")
