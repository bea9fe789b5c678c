"""The events that fill the calendars, each with the rows that a listing must show for it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

# The day is fixed, so that a calendar which an earlier run has filled can be used again.
TODAY = datetime(2026, 12, 30, tzinfo=UTC)
WINDOW = (TODAY, TODAY + timedelta(days=30))
LENGTH = timedelta(minutes=45)
WEEKS = 26
BERLIN = """BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:DAYLIGHT
DTSTART:19810329T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
BEGIN:STANDARD
DTSTART:19961027T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
END:VTIMEZONE
"""
SENTENCE = "Go through the open points and agree on who does what next."
Row = tuple[datetime, str]


@dataclass
class Event:
    summary: str
    components: str
    starts: list[datetime]

    def rows(self) -> list[Row]:
        return [(start, self.summary) for start in self.starts if WINDOW[0] <= start < WINDOW[1]]


def compact(time: datetime) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ")


def stamp(name: str, time: datetime) -> str:
    return f"{name}:{compact(time)}\n" if time.tzinfo is UTC else f"{name};TZID={time.tzinfo}:{compact(time)[:-1]}\n"


def component(uid: str, start: datetime, lines: str) -> str:
    times = stamp("DTSTART", start) + stamp("DTEND", start + LENGTH)
    return f"BEGIN:VEVENT\nUID:{uid}\nDTSTAMP:20250101T000000Z\n{times}{lines}END:VEVENT\n"


def schedule(number: int, first: datetime) -> tuple[list[datetime], str]:
    """Every tenth event repeats for half a year."""
    if number % 10:
        return [first], ""
    return [first + timedelta(weeks=week) for week in range(WEEKS)], f"RRULE:FREQ=WEEKLY;COUNT={WEEKS}\n"


def plain(number: int, total: int) -> Event:
    """One of `total` short events in UTC, spread over the year before and after today."""
    starts, rule = schedule(number, TODAY + timedelta(days=number * 730 // total - 365, hours=7 + number % 11))
    lines = f"{rule}SUMMARY:Meeting {number}\nLOCATION:Room {number % 20}\nDESCRIPTION:{SENTENCE}\n"
    return Event(f"Meeting {number}", component(f"bench-{total}-{number}", starts[0], lines), starts)


def realistic(number: int, total: int) -> Event:
    """One of `total` meetings of 2 to 10 KB, over nine past years and the next. A series has two moved days."""
    day = TODAY + timedelta(days=number * 3650 // total - 3285)
    starts, rule = schedule(number, day.replace(hour=8 + number % 9, tzinfo=ZoneInfo("Europe/Berlin")))
    people = "".join(
        f"ATTENDEE;CN=Person {person};PARTSTAT=ACCEPTED;SCHEDULE-AGENT=CLIENT:\n mailto:person{person}@example.org\n"
        for person in range(3 + number % (7 if rule else 23))
    )
    text = "\n ".join([SENTENCE] * (16 + number % (12 if rule else 90)))
    lines = f"SUMMARY:Meeting {number}\nORGANIZER;SCHEDULE-AGENT=CLIENT:mailto:boss@example.org\n{people}DESCRIPTION:{text}\n"
    uid = f"meeting-{total}-{number}"
    components = component(uid, starts[0], rule + lines)
    for week in (3, 11) if rule else ():
        moved = starts[week] + timedelta(hours=1)
        components += component(uid, moved, stamp("RECURRENCE-ID", starts[week]) + lines)
        starts[week] = moved
    return Event(f"Meeting {number}", components, starts)


def wrapped(events: list[Event]) -> str:
    components = "".join(event.components for event in events)
    zone = BERLIN if "TZID=" in components else ""
    text = f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//caldav-mcp//bench//EN\n{zone}{components}END:VCALENDAR\n"
    return text.replace("\n", "\r\n")
