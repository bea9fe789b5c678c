"""Runs both programs of examples/ on the server in CALDAV_URL: check.py DIRECTORY_OF_THEIR_BINARIES.

The server example creates an event, the machine example finds it, and the server example deletes it.
"""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

EXAMPLES = Path(sys.argv[1])
ENVIRONMENT = {**os.environ, "CALDAV_TIMEZONE": "Europe/Berlin"}
SUMMARY = str(uuid.uuid4())


def run_machine(tool, arguments, **variables):
    command = [EXAMPLES / "machine", tool, json.dumps(arguments)]
    return subprocess.run(command, env=ENVIRONMENT | variables, capture_output=True, text=True, timeout=120, check=False)


def listed_events():
    finished = run_machine("list_events", {"from": "2031-07-01", "to": "2031-07-02"})
    assert finished.returncode == 0, finished.stderr
    return [event for event in json.loads(finished.stdout)["events"] if event["summary"] == SUMMARY]


server = subprocess.Popen(EXAMPLES / "server", env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def exchange(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


def call(request_id, tool, arguments):
    return exchange(id=request_id, method="tools/call", params={"name": tool, "arguments": arguments})


hello = {"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}}
assert exchange(id=1, method="initialize", params=hello)["result"]["serverInfo"]["name"] == "caldav-mcp"

created = call(2, "create_event", {"calendar_id": "work", "summary": SUMMARY, "start": "2031-07-01T09:00"})
assert "structuredContent" in created["result"], created
[event] = listed_events()
assert event["start"]["value"] == "2031-07-01T09:00:00+02:00", event

question = call(3, "delete_event", {"id": event["id"]})
assert question["method"] == "elicitation/create", question
deleted = exchange(id=question["id"], result={"action": "accept", "content": {"confirm": True}})
assert deleted["result"]["structuredContent"]["deleted"] is True, deleted
assert listed_events() == []

server.stdin.close()
assert server.wait(timeout=60) == 0

refused = run_machine("list_calendars", {}, CALDAV_PASSWORD="wrong")
assert (refused.returncode, refused.stdout) == (1, ""), refused
assert "login" in refused.stderr, refused.stderr
print("Both examples work.")
