"""A calendar under test, over bare HTTP: filling it, and the requests that set the floor."""

import base64
import gzip
import http.client
import os
import re
from http import HTTPStatus
from urllib.parse import urlsplit

from entries import WINDOW, Event, compact, wrapped

NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
TYPE = "<d:prop><d:resourcetype/></d:prop>"
ETAGS = "<d:prop><d:getetag/></d:prop>"
DATA = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
SERVER = os.environ["SCENARIO_SERVER"]


class Calendar:
    """A calendar with those events. One that an earlier run has filled is used again."""

    def __init__(self, name: str, events: list[Event]) -> None:
        home = urlsplit(os.environ["SCENARIO_HOME"])
        self.path = f"{home.path}{name}/"
        connect = http.client.HTTPSConnection if home.scheme == "https" else http.client.HTTPConnection
        self.connection = connect(home.netloc)
        status, _ = self.request("PROPFIND", "", f"<d:propfind {NAMESPACES}>{TYPE}</d:propfind>")
        if status != HTTPStatus.NOT_FOUND:
            if len(re.findall(r"href>[^<]+\.ics<", self.list_etags())) == len(events):
                return
            self.send("DELETE", "", "")
        self.send("MKCALENDAR", "", "")
        if SERVER == "radicale":
            # Radicale scans the calendar on each PUT, but takes a whole one in a single request.
            self.send("PUT", "", wrapped(events))
            # Its first listing takes longer than the peer waits.
            self.list_etags()
        else:
            for number, event in enumerate(events):
                self.put(f"{number}.ics", event)

    def request(self, method: str, name: str, body: str, depth: str = "0") -> tuple[int, str]:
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
        if response.getheader("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        return response.status, content.decode()

    def send(self, method: str, name: str, body: str, depth: str = "0") -> str:
        status, text = self.request(method, name, body, depth)
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise SystemExit(f"{method} failed with HTTP {status}.")
        return text

    def put(self, name: str, event: Event) -> None:
        self.send("PUT", name, wrapped([event]))

    def full_sync(self) -> str:
        token = "<d:sync-token/><d:sync-level>1</d:sync-level>"
        return self.send("REPORT", "", f"<d:sync-collection {NAMESPACES}>{token}{DATA}</d:sync-collection>")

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
