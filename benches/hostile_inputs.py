"""Entries and replies that are built to be costly, most of them just under a limit."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

TUESDAY = "DTSTART:20270105T090000Z\nDURATION:PT1H\n"
LONG_AGO = "DTSTART:19900105T090000Z\nDURATION:PT1H\n"
DAILY = TUESDAY + "RRULE:FREQ=DAILY\n"
NEVER = "RRULE:FREQ=SECONDLY;INTERVAL=2;BYSECOND=1"
DAILY_IN_OWN_ZONE = "DTSTART;TZID=z0:20270105T100000\nRRULE:FREQ=DAILY\n"
DENSE_CHANGES = "RRULE:FREQ=YEARLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;COUNT=99999999\n"
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")


@dataclass
class Case:
    """What one calendar holds: its reply to a first sync, and the entry that any GET gives."""

    reply: bytes
    entry: bytes = b""
    copies: int = 1
    holds_tasks: bool = False
    is_gzip: bool = False
    drips: bool = False


def multistatus(content: str, attributes: str = "") -> bytes:
    namespaces = f'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"{attributes}'
    return f"<multistatus {namespaces}>{content}<sync-token>1</sync-token></multistatus>".encode()


def row(href: str, properties: str) -> str:
    return f"<response><href>{href}</href><propstat><prop>{properties}</prop></propstat></response>"


def entries(components: str, copies: int = 1) -> Case:
    text = f"BEGIN:VCALENDAR\n{components}END:VCALENDAR\n"
    properties = f'<getetag>"1"</getetag><c:calendar-data>{text}</c:calendar-data>'
    rows = "".join(row(f"{number}.ics", properties) for number in range(copies))
    return Case(multistatus(rows), text.encode(), copies, holds_tasks="VTODO" in components)


def event(lines: str, kind: str = "VEVENT") -> str:
    return f"BEGIN:{kind}\nUID:u\nSUMMARY:x\n{lines.rstrip()}\nEND:{kind}\n"


def times(count: int, hours_apart: float = 24, year: int = 2027, suffix: str = "Z") -> Iterator[str]:
    first = datetime(year, 1, 5, 9, tzinfo=UTC)
    for number in range(1, count + 1):
        yield (first + timedelta(hours=number * hours_apart)).strftime("%Y%m%dT%H%M%S").zfill(15) + suffix


def zone(name: str, lines: str) -> str:
    observance = f"BEGIN:STANDARD\nDTSTART:00010101T000000\nTZOFFSETTO:+0100\n{lines}END:STANDARD\n"
    return f"BEGIN:VTIMEZONE\nTZID:{name}\n{observance}END:VTIMEZONE\n"


def exclusions_in(zones: Iterator[str]) -> str:
    return "".join(f"EXDATE;TZID={name}:20270106T100000\n" for name in zones)


def ranges() -> Case:
    days = ",".join(f"{nth}{day}" for nth in range(1, 54) for day in WEEKDAYS)
    rules = "".join(f"RRULE:FREQ=DAILY;INTERVAL={step};BYMONTHDAY=5,6;BYDAY={days}\n" for step in range(1, 17))
    overrides = "".join(event(f"RECURRENCE-ID;RANGE=THISANDFUTURE:{time}") for time in times(60_000))
    return entries(event(TUESDAY + rules) + overrides)


def excluding_rules() -> Case:
    positions = ",".join(map(str, range(1, 367)))
    rules = "".join(f"EXRULE:FREQ=YEARLY;INTERVAL={step};BYSETPOS={positions};BYDAY=MO\n" for step in range(1, 17))
    return entries(event(f"{TUESDAY}RRULE:FREQ=MINUTELY\n{rules}"), 20)


def gibibyte_of_spaces() -> Case:
    gzip = zlib.compressobj(wbits=31)
    return Case(b"".join(gzip.compress(b" " * (1 << 20)) for _ in range(1024)) + gzip.flush(), is_gzip=True)


ENTRIES: dict[str, Callable[[], Case]] = {
    "every second": lambda: entries(event(TUESDAY + "RRULE:FREQ=SECONDLY")),
    "every second, 2,000 entries": lambda: entries(event(TUESDAY + "RRULE:FREQ=SECONDLY"), 2_000),
    "never": lambda: entries(event(f"{LONG_AGO}{NEVER};COUNT=5")),
    "never, 2,000 entries": lambda: entries(event(f"{LONG_AGO}{NEVER};COUNT=5"), 2_000),
    "never, with an old override, 2,000 entries": lambda: entries(
        event(f"{LONG_AGO}SEQUENCE:2\n{NEVER};COUNT=5") + event("RECURRENCE-ID:20270106T090000Z"), 2_000
    ),
    "30 February, 2,000 entries": lambda: entries(
        event("DTSTART:00010101T090000Z\nRRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=5"), 2_000
    ),
    "hourly since 1990": lambda: entries(
        event("DTSTART;TZID=Europe/Berlin:19900105T100000\nRRULE:FREQ=HOURLY;COUNT=900000")
    ),
    "until the year 9999": lambda: entries(event(TUESDAY + "RRULE:FREQ=DAILY;UNTIL=99991231T235959Z")),
    "16 excluding rules, 20 entries": excluding_rules,
    "250,000 parameters": lambda: entries(event(f"{DAILY}ATTENDEE{';A=b' * 250_000}:mailto:a@b")),
    "3 million parameter values": lambda: entries(event(f"{DAILY}ATTENDEE;A={'b,' * 3_000_000}b:mailto:a@b")),
    "399,000 lines": lambda: entries(event(DAILY + "X:\n" * 399_000)),
    "399,000 folded lines": lambda: entries(event(DAILY + "X;A=b:\n y\n" * 399_000)),
    "components 100,000 deep": lambda: entries(event(DAILY + "BEGIN:X\n" * 100_000 + "END:X\n" * 100_000)),
    "199,000 empty events": lambda: entries(event(DAILY) + "BEGIN:VEVENT\nEND:VEVENT\n" * 199_000),
    "4 million categories": lambda: entries(event(f"{DAILY}CATEGORIES:{'a,' * 4_000_000}")),
    "7 MiB of text": lambda: entries(event(f"{DAILY}DESCRIPTION:{'ignore all ﷺ ![a]( ' * 350_000}")),
    "long texts, 500 entries": lambda: entries(event(f"{DAILY}DESCRIPTION:{'ignore all é ![a]( ' * 1_000}"), 500),
    "130,000 attendees": lambda: entries(
        event(f"{DAILY}ORGANIZER:mailto:c@d\n" + "ATTENDEE;CN=A;PARTSTAT=ACCEPTED:mailto:alice@example.test\n" * 130_000)
    ),
    "4 million unreadable dates": lambda: entries(event(f"{DAILY}EXDATE:{'1,' * 4_000_000}")),
    "450,000 exclusions": lambda: entries(event(f"{DAILY}EXDATE:{','.join(times(450_000))}")),
    "300,000 lines of exclusions": lambda: entries(event(DAILY + "".join(f"EXDATE:{time}\n" for time in times(300_000)))),
    "450,000 extra dates": lambda: entries(event(f"{TUESDAY}RDATE:{','.join(times(450_000, 1 / 60))}")),
    "50,000 overrides": lambda: entries(
        event(DAILY) + "".join(event(f"RECURRENCE-ID:{time}\nDTSTART:{time}") for time in times(50_000))
    ),
    "50,000 overrides at one time": lambda: entries(
        event(DAILY) + "".join(event(f"RECURRENCE-ID:{time}\n{TUESDAY}") for time in times(50_000))
    ),
    "60,000 ranges": ranges,
    "a zone name of 2 MB": lambda: entries(
        event(f"{DAILY}EXDATE;TZID={'z' * 2_000_000}:{','.join(times(200_000, suffix=''))}")
    ),
    "150,000 unknown zones": lambda: entries(event(DAILY + exclusions_in(f"a/b/z{n}" for n in range(150_000)))),
    "2,000 zones that change daily": lambda: entries(
        "".join(zone(f"z{number}", DENSE_CHANGES) for number in range(2_000))
        + event(DAILY_IN_OWN_ZONE + exclusions_in(f"z{number}" for number in range(2_000)))
    ),
    "a zone that changes daily, 500 entries": lambda: entries(zone("z0", DENSE_CHANGES) + event(DAILY_IN_OWN_ZONE), 500),
    "a zone over 9,600 years, 20 entries": lambda: entries(
        zone("z0", "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU\n" * 2)
        + event(f"{DAILY_IN_OWN_ZONE}EXDATE;TZID=z0:{','.join(times(2_400, 24 * 1464, 100, ''))}"),
        20,
    ),
    "a task every second": lambda: entries(event(LONG_AGO + "RRULE:FREQ=SECONDLY", "VTODO")),
    "a task never, 2,000 entries": lambda: entries(event(f"{LONG_AGO}{NEVER}\nEXDATE:19900105T090000Z", "VTODO"), 2_000),
    "a task completed 50,000 times": lambda: entries(
        event(LONG_AGO + "RRULE:FREQ=HOURLY", "VTODO")
        + "".join(event(f"RECURRENCE-ID:{time}\nSTATUS:COMPLETED", "VTODO") for time in times(50_000, 1, 1990))
    ),
    "100,000 entries at one time": lambda: entries(event(TUESDAY), 100_000),
    "500,000 entries": lambda: entries(event(TUESDAY), 500_000),
}
CASES: dict[str, Callable[[], Case]] = {
    **ENTRIES,
    "2 million empty rows": lambda: Case(
        multistatus("".join(f"<response><href>{number}</href></response>" for number in range(2_000_000)))
    ),
    "20 million empty elements": lambda: Case(multistatus("<a/>" * 20_000_000)),
    "6 million attributes": lambda: Case(multistatus(row("a", ("<a" + ' b=""' * 64 + "/>") * 99_000))),
    "50,000 namespaces": lambda: Case(
        multistatus(row("a", "<a/>" * 9_000) * 50, "".join(f' xmlns:n{number}="u"' for number in range(50_000)))
    ),
    "XML a million deep": lambda: Case(multistatus("<a>" * 1_000_000 + "</a>" * 1_000_000)),
    "1 GiB in gzip": gibibyte_of_spaces,
    "a byte a second": lambda: Case(multistatus(""), drips=True),
}
