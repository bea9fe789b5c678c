"""The two clients that restores.py uses: an assistant on the binary, and another calendar app."""

import base64
import http.client
import json
import subprocess
from urllib.parse import urlsplit

LOGIN = {"CALDAV_USERNAME": "alice", "CALDAV_PASSWORD": "secret"}


def send(method: str, url: str, body: str = "") -> int:
    """Sends a request as another app, and returns the status."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    authorization = "Basic " + base64.b64encode(":".join(LOGIN.values()).encode()).decode()
    headers = {"Authorization": authorization, "Content-Type": "text/calendar" if body else "application/xml"}
    connection.request(method, parts.path, body.encode(), headers)
    status = connection.getresponse().status
    connection.close()
    return status


class Assistant:
    """One process of the binary, over stdio."""

    def __init__(self, program: str, url: str, **variables: str) -> None:
        variables = {"CALDAV_URL": url, "CALDAV_TIMEZONE": "UTC", **LOGIN, **variables}
        self.child = subprocess.Popen([program], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        client = {"name": "servers", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})

    def __enter__(self):
        return self

    def __exit__(self, *_) -> None:
        """Ends the process in order, so that it saves its cache."""
        self.child.stdin.close()
        self.child.wait()

    def request(self, method: str, params: dict) -> dict:
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        self.child.stdin.write(b"\n")
        self.child.stdin.flush()
        return json.loads(self.child.stdout.readline())["result"]

    def list_events(self, calendar: str, start: str, end: str) -> list[dict]:
        """Returns the rows of every page."""
        arguments = {"calendars": [calendar], "from": start, "to": end, "limit": 500}
        rows = []
        while True:
            result = self.request("tools/call", {"name": "list_events", "arguments": arguments})
            if result.get("isError"):
                raise SystemExit(f"Listing {calendar} from {start} failed: {result['content'][0]['text']}")
            page = result["structuredContent"]
            rows += page["events"]
            if "next_cursor" not in page.get("truncated", {}):
                return rows
            arguments["after"] = page["truncated"]["next_cursor"]
