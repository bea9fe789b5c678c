"""One user's story, told through each official client: story.py BINARY TRACE_DIRECTORY CLIENT..."""

import asyncio
import base64
import json
import os
import sys
import urllib.request
from pathlib import Path

import clients

LOGIN = base64.b64encode(f"{os.environ['CALDAV_USERNAME']}:{os.environ['CALDAV_PASSWORD']}".encode()).decode()
SPRING = {"from": "2036-03-01", "to": "2036-05-01"}
WORKSHOP = """BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//Another client//EN
BEGIN:VEVENT
UID:workshop
DTSTAMP:20200101T000000Z
DTSTART:20360602T080000Z
DTEND:20360602T100000Z
SUMMARY:Workshop
DESCRIPTION:A description that is long enough to be folded\\, with a café in it\\; and
  a second line.\\nBring a pen.
ORGANIZER;CN="Carol, the host":mailto:carol@example.test
ATTENDEE;CN=Dan;PARTSTAT=ACCEPTED;X-NUM-GUESTS=0:mailto:dan@example.test
ATTACH;FMTTYPE=text/plain;ENCODING=BASE64;VALUE=BINARY:VGhlIHBsYW4=
X-PHONE-COLOUR;X-SHADE=dark:teal
BEGIN:VALARM
ACTION:DISPLAY
DESCRIPTION:Soon
TRIGGER:-PT15M
END:VALARM
BEGIN:VALARM
ACTION:AUDIO
TRIGGER:-PT5M
END:VALARM
END:VEVENT
END:VCALENDAR
""".replace("\n", "\r\n")


class Story:
    def __init__(self, client, traces):
        self.client = client
        self.traces = traces / client
        self.questions = []
        self.while_asked = lambda: None

    def another_client(self, method, name="", body=""):
        url = f"{os.environ['SCENARIO_HOME']}{self.client}/{name}"
        headers = {"Authorization": f"Basic {LOGIN}", "Content-Type": "text/calendar; charset=utf-8"}
        request = urllib.request.Request(url, body.encode(), headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read().decode()

    def when_asked(self, question):
        self.questions.append(question)
        self.while_asked()

    async def result(self, tool, **arguments):
        reply = await self.call(tool, arguments)
        assert not reply.get("isError"), reply
        return reply["structuredContent"]

    async def tell(self, binary):
        self.traces.mkdir()
        self.another_client("MKCALENDAR")
        variables = {name: os.environ[name] for name in ["CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD"]} | {
            "CALDAV_CALENDARS": self.client,
            "CALDAV_TIMEZONE": "Europe/Berlin",
            "CALDAV_TRACE": str(self.traces),
            "CALDAV_EXTRA_TOOLS": "true",
            "CALDAV_HISTORY_DIR": f"{self.traces}-history",
        }
        async with self.connect(binary, variables) as self.call:
            await self.chapters()
        [trace] = [file.read_text() for file in self.traces.iterdir()]
        check_only_the_name_changed(trace)
        assert LOGIN not in trace and os.environ["CALDAV_PASSWORD"] not in trace

    def connect(self, binary, variables):
        return clients.connect(self.client, clients.Stdio(binary, variables), self.when_asked)

    async def chapters(self):
        occurrences = await self.creates_a_weekly_event()
        await self.moves_one_occurrence_and_deletes_another(occurrences)
        workshop = await self.renames_an_entry()
        await self.meets_a_conflict(workshop)
        await self.clears_a_day_and_restores_it()
        await self.splits_a_series()

    async def creates_a_weekly_event(self):
        await self.result(
            "create_event",
            calendar_id=self.client,
            summary="Standup",
            start="2036-03-17T09:00",
            timezone="Europe/Berlin",
            recurrence="FREQ=WEEKLY;COUNT=4",
        )
        events = (await self.result("list_events", **SPRING))["events"]
        assert [event["start"]["value"] for event in events] == [
            "2036-03-17T09:00:00+01:00",
            "2036-03-24T09:00:00+01:00",
            "2036-03-31T09:00:00+02:00",
            "2036-04-07T09:00:00+02:00",
        ], events
        ids = [event["id"] for event in events]
        assert len(set(ids)) == 4, ids
        return ids

    async def moves_one_occurrence_and_deletes_another(self, occurrences):
        await self.result("update_event", id=occurrences[1], start="2036-03-25T14:00")
        assert self.questions == []
        await self.result("delete_event", id=occurrences[2])
        assert len(self.questions) == 1
        expected = ["2036-03-17T09:00:00+01:00", "2036-03-25T14:00:00+01:00", "2036-04-07T09:00:00+02:00"]
        found = (await self.result("search_events", query="standup", **SPRING))["events"]
        assert [event["start"]["value"] for event in found] == expected, found
        busy = (await self.result("get_free_busy", **SPRING))["busy"]
        assert [period["start"] for period in busy] == expected, busy

    async def renames_an_entry(self):
        self.another_client("PUT", "workshop.ics", WORKSHOP)
        [event] = (await self.result("search_events", query="workshop", **{"from": "2036-06-01"}))["events"]
        renamed = await self.result("update_event", id=event["id"], summary="Course")
        assert renamed["event"]["summary"] == "Course", renamed
        return event["id"]

    async def meets_a_conflict(self, workshop):
        self.while_asked = lambda: self.another_client("PUT", "workshop.ics", WORKSHOP.replace("Workshop", "Theirs"))
        reply = await self.call("delete_event", {"id": workshop})
        text = reply["content"][0]["text"]
        assert reply["isError"] and "conflict" in text.lower() and "Nothing was changed" in text, reply
        assert "SUMMARY:Theirs" in self.another_client("GET", "workshop.ics")

    async def times(self, first, last):
        events = (await self.result("list_events", **{"from": first, "to": last}))["events"]
        return {event["when"][9:]: event["id"] for event in events}

    async def clears_a_day_and_restores_it(self):
        for hour in range(10, 15):
            await self.result("create_event", summary="Meeting", start=f"2036-07-01T{hour}:00")
        day = await self.times("2036-07-01", "2036-07-01")
        self.questions, self.while_asked = [], lambda: None
        changes = [{"tool": "delete_event", "arguments": {"id": event}} for event in day.values()]
        cleared = await self.result("apply_changes", changes=changes)
        assert cleared["count"] == 5
        assert (await self.times("2036-07-01", "2036-07-01"), len(self.questions)) == ({}, 1)
        await self.result("undo_change", change_id=cleared["change_id"])
        assert (await self.times("2036-07-01", "2036-07-01"), len(self.questions)) == (day, 2)

    async def splits_a_series(self):
        await self.result("create_event", summary="Choir", start="2036-09-01T19:00", recurrence="FREQ=WEEKLY")
        choir = await self.times("2036-09-01", "2036-10-07")
        await self.result("delete_event", id=choir["09-22 19:00"])
        await self.result("update_event", id=choir["09-29 19:00"], start="2036-09-30T20:00")
        await self.result("split_series", id=choir["09-15 19:00"], start="2036-09-15T18:00")
        times = list(await self.times("2036-09-01", "2036-10-07"))
        assert times == ["09-01 19:00", "09-08 19:00", "09-15 18:00", "09-30 20:00", "10-06 18:00"], times


def exchanges(trace):
    """Each HTTP request of a trace, with its response."""
    requests = {}
    for record in map(json.loads, trace.splitlines()):
        requests.update(output["http"] for output in record.get("outputs", []) if "http" in output)
        event = record.get("input", {}).get("event", {})
        if "http" in event:
            number, reply = event["http"]
            yield requests[number], reply["Ok"]


def check_only_the_name_changed(trace):
    """Radicale rewrites what it stores, so this compares what was read with what was sent."""
    workshop = [pair for pair in exchanges(trace) if pair[0]["url"].endswith("/workshop.ics")]
    read = next(response["body"] for request, response in workshop if request["method"] == "GET")
    [sent] = [request["body"] for request, _ in workshop if request["method"] == "PUT"]
    assert all(name in read for name in ["ATTENDEE", "ATTACH", "ACTION:AUDIO", "X-PHONE-COLOUR", "\r\n "]), read

    def unstamped(text):
        return [line for line in text.splitlines(keepends=True) if not line.startswith(("DTSTAMP", "LAST-MODIFIED"))]

    assert unstamped(sent) == unstamped(read.replace("SUMMARY:Workshop", "SUMMARY:Course")), (read, sent)


def main(binary, traces, *names):
    for client in names:
        asyncio.run(asyncio.wait_for(Story(client, Path(traces)).tell(binary), timeout=120))
        print(f"{client}: the story ran to its end")


if __name__ == "__main__":
    main(*sys.argv[1:])
