"""Feeds and .ics files that are built to be costly, and what must become of each."""

import gzip
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from hostile_inputs import (
    DAILY,
    ENTRIES,
    LONG_AGO,
    NEVER,
    TUESDAY,
    event,
    gibibyte_of_spaces,
    times,
    zone,
)

MOST_BYTES = 64 << 20
MOST_ENTRIES = 100_000
MOST_TOOL_CHARACTERS = 200_000
IN_OWN_ZONE = "DTSTART;TZID=z0:20270105T100000\nDURATION:PT1H\n"


class Ending(Enum):
    """How the reading of a file ends. An import is incomplete if it refuses any entry."""

    ANSWER = auto()
    INCOMPLETE = auto()
    REFUSAL = auto()
    FAULT = auto()


@dataclass(frozen=True)
class Outcome:
    """What becomes of a file. An expected outcome has only some of the words."""

    ending: Ending
    words: str = ""

    def allows(self, found: "Outcome") -> bool:
        return found.ending == self.ending and self.words in found.words


class Delivery(Enum):
    """How a feed's server sends its body."""

    WHOLE = auto()
    GZIP = auto()
    ENDLESSLY = auto()
    A_BYTE_A_SECOND = auto()


@dataclass(frozen=True)
class File:
    """A file, and what is expected of it in each way that it is read. A way without an outcome is not tried."""

    make: Callable[[], bytes]
    feed: Outcome | None = None
    command: Outcome | None = None
    tool: Outcome | None = None
    delivery: Delivery = Delivery.WHOLE


ANSWER = Outcome(Ending.ANSWER)
INCOMPLETE = Outcome(Ending.INCOMPLETE)
TOO_LARGE = Outcome(Ending.REFUSAL, "limit of 64 MiB")
TOO_MANY = Outcome(Ending.REFUSAL, "limit of 100,000 entries")
TOO_MANY_ZONE_COPIES = Outcome(Ending.REFUSAL, "limit of 512 MiB")
TOO_HEAVY = Outcome(Ending.REFUSAL, "limit of 256 MiB")
FULL_PAGE = Outcome(Ending.ANSWER, '"count": 100,')
TOO_DEEP = Outcome(Ending.INCOMPLETE, "limit of 32")
ENTRY_TOO_LARGE = Outcome(Ending.INCOMPLETE, "8 MiB")


def listed(count: int) -> Outcome:
    """A whole listing of a feed, with so many events."""
    return Outcome(Ending.ANSWER, f'"count": {count},')


def new(count: int) -> Outcome:
    """An import that takes so many entries and refuses none."""
    return Outcome(Ending.ANSWER, f" {count} new,")


def calendar(components: str) -> bytes:
    return f"BEGIN:VCALENDAR\n{components}END:VCALENDAR\n".encode()


def numbered(text: str, count: int) -> str:
    """Copies of a text, each with its own UID, and with its number in place of any #."""
    pattern = text.replace("UID:u\n", "UID:u#\n")
    return "".join(pattern.replace("#", str(number)) for number in range(count))


def without_uid(lines: str) -> str:
    return event(lines).replace("UID:u\n", "")


def padding(size: int) -> str:
    """Lines of 100 bytes that say nothing."""
    return f"X-A:{'a' * 95}\n" * (size // 100)


def of_size(size: int) -> bytes:
    """A file of exactly that size, with 200 events."""
    events = numbered(event(TUESDAY + padding(size // 200 - 200)), 200)
    return calendar(f"X-A:{'a' * (size - len(calendar(events)) - len('X-A:') - 1)}\n{events}")


def spread_out(count: int) -> bytes:
    starts = enumerate(times(count, 1))
    return calendar("".join(event(f"DTSTART:{time}").replace("UID:u", f"UID:{number}") for number, time in starts))


def with_large_zone(size: int, components: str) -> bytes:
    return calendar(zone("z0", padding(size)) + components)


def with_zone_of_dates(dates: int, count: int) -> bytes:
    changes = "".join(f"RDATE:{time}\n" for time in times(dates, 24 * 30, 1900, ""))
    return calendar(zone("z0", changes) + numbered(event(IN_OWN_ZONE), count))


def zone_of_counted_rules(name: str) -> str:
    """A zone whose rules count their changes from 1920 on."""
    return zone(name, "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU;COUNT=9999\n" * 64).replace("00010101", "19200101")


def in_zone_of_unusual_rules(count: int, lines: str) -> bytes:
    """Events in a zone whose rules cannot be computed directly, and nearly use up the budget of each entry."""
    rules = "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=SU;BYSETPOS=-1\n" * 60
    return calendar(zone("z0", rules) + numbered(event(lines), count))


def folded_at_every_byte(size: int) -> bytes:
    return calendar(event(TUESDAY + "DESCRIPTION:" + "a\n " * size + "a"))


def busy(periods: Iterable[str]) -> bytes:
    span = "DTSTART:20270101T000000Z\nDTEND:20400101T000000Z\n"
    return calendar(f"BEGIN:VFREEBUSY\n{span}FREEBUSY:{','.join(f'{start}/PT30M' for start in periods)}\nEND:VFREEBUSY\n")


def as_file(name: str) -> bytes:
    """The entries of a hostile CalDAV calendar, each in a VCALENDAR of its own and with a UID of its own."""
    case = ENTRIES[name]()
    return numbered(case.entry.decode(), case.copies).encode()


# What becomes of those entries as a feed and as an import, where that is not a whole answer.
EXCEPTIONS: dict[str, tuple[Outcome, Outcome]] = {
    "every second": (INCOMPLETE, ANSWER),
    "every second, 2,000 entries": (INCOMPLETE, ANSWER),
    "never": (INCOMPLETE, ANSWER),
    "never, 2,000 entries": (INCOMPLETE, ANSWER),
    "never, with an old override, 2,000 entries": (INCOMPLETE, ANSWER),
    "30 February, 2,000 entries": (INCOMPLETE, ANSWER),
    "16 excluding rules, 20 entries": (INCOMPLETE, ANSWER),
    "4 million unreadable dates": (INCOMPLETE, ANSWER),
    "a zone name of 2 MB": (INCOMPLETE, ANSWER),
    "150,000 unknown zones": (INCOMPLETE, ANSWER),
    "2,000 zones that change daily": (INCOMPLETE, ANSWER),
    "a zone that changes daily, 500 entries": (INCOMPLETE, ANSWER),
    "components 100,000 deep": (TOO_DEEP, TOO_DEEP),
    "199,000 empty events": (TOO_MANY, TOO_MANY),
    "500,000 entries": (TOO_MANY, TOO_MANY),
    # These two pass a limit only with what an import adds to them.
    "130,000 attendees": (ANSWER, ENTRY_TOO_LARGE),
    "50,000 overrides at one time": (ANSWER, Outcome(Ending.INCOMPLETE, "400000 lines")),
}

FILES: dict[str, File] = {
    **{name: File(partial(as_file, name), *EXCEPTIONS.get(name, (ANSWER, ANSWER))) for name in ENTRIES},
    "64 MiB": File(lambda: of_size(MOST_BYTES), FULL_PAGE, new(200)),
    "64 MiB and a byte": File(lambda: of_size(MOST_BYTES + 1), TOO_LARGE, TOO_LARGE),
    "64 MiB in gzip": File(lambda: gzip.compress(of_size(MOST_BYTES), 1), FULL_PAGE, delivery=Delivery.GZIP),
    "1 GiB in gzip": File(lambda: gibibyte_of_spaces().reply, TOO_LARGE, delivery=Delivery.GZIP),
    "a body without end": File(lambda: calendar(padding(1 << 20)), TOO_LARGE, delivery=Delivery.ENDLESSLY),
    "a byte a second": File(
        lambda: calendar(padding(1_000)), Outcome(Ending.REFUSAL, "slow"), delivery=Delivery.A_BYTE_A_SECOND
    ),
    "100,000 events": File(lambda: spread_out(MOST_ENTRIES), FULL_PAGE, new(MOST_ENTRIES)),
    "100,001 events": File(lambda: spread_out(MOST_ENTRIES + 1), TOO_MANY, TOO_MANY),
    "200,000 characters": File(lambda: of_size(MOST_TOOL_CHARACTERS), tool=new(200)),
    "200,001 characters": File(lambda: of_size(MOST_TOOL_CHARACTERS + 1), tool=Outcome(Ending.REFUSAL, "200000")),
    "one UID, 800,000 overrides": File(
        lambda: calendar(event(DAILY) + "".join(event(f"RECURRENCE-ID:{time}") for time in times(800_000))),
        ENTRY_TOO_LARGE,
        ENTRY_TOO_LARGE,
    ),
    "one UID, one override 800,000 times": File(
        lambda: calendar(event(DAILY) + event("RECURRENCE-ID:20270106T090000Z") * 800_000), listed(6), new(1)
    ),
    "one UID, 100,000 times": File(
        lambda: calendar("".join(event(f"DTSTART:{time}") for time in times(MOST_ENTRIES, 1))),
        FULL_PAGE,
        new(MOST_ENTRIES),
    ),
    "one UID, a version of 4 MiB and 20,000 older": File(
        lambda: calendar(event(f"{TUESDAY}SEQUENCE:1\n{padding(4 << 20)}") + event(TUESDAY) * 20_000),
        listed(1),
        Outcome(Ending.INCOMPLETE, " 1 new,"),
    ),
    "no UID, 100,000 events": File(
        lambda: calendar(numbered(without_uid(TUESDAY + "LOCATION:#"), MOST_ENTRIES)),
        FULL_PAGE,
        new(MOST_ENTRIES),
    ),
    "no UID, 100,000 repeats in a zone of 4 MiB": File(
        lambda: with_large_zone(4 << 20, without_uid(IN_OWN_ZONE) * MOST_ENTRIES), listed(1), new(1)
    ),
    "one UID, 100,000 repeats in a zone of 4 MiB": File(
        lambda: with_large_zone(4 << 20, event(IN_OWN_ZONE) * MOST_ENTRIES), listed(1), new(1)
    ),
    "500,000 unused zones": File(
        lambda: calendar(numbered(zone("z#", ""), 500_000) + event(IN_OWN_ZONE)), listed(1), new(1)
    ),
    "50,000 events, each in its own zone": File(
        lambda: calendar(numbered(zone("z#", "") + event(IN_OWN_ZONE.replace("z0", "z#")), 50_000)),
        FULL_PAGE,
        new(50_000),
    ),
    "a zone of 1 MiB, 1,000 events": File(
        lambda: with_large_zone(1 << 20, numbered(event(IN_OWN_ZONE), 1_000)), TOO_MANY_ZONE_COPIES, TOO_MANY_ZONE_COPIES
    ),
    "a zone of 4,000 dates, 500 events": File(lambda: with_zone_of_dates(4_000, 500), FULL_PAGE, new(500)),
    "a zone of 4,000 dates, 5,000 events": File(lambda: with_zone_of_dates(4_000, 5_000), TOO_HEAVY),
    "a zone of 64 counted rules, 1,000 events": File(
        lambda: calendar(zone_of_counted_rules("z0") + numbered(event(IN_OWN_ZONE), 1_000)), FULL_PAGE, new(1_000)
    ),
    "1,000 zones of 64 counted rules": File(
        lambda: calendar(numbered(zone_of_counted_rules("z#") + event(IN_OWN_ZONE.replace("z0", "z#")), 1_000)),
        FULL_PAGE,
        new(1_000),
    ),
    "a zone of 60 unusual rules, 5,000 events": File(lambda: in_zone_of_unusual_rules(5_000, IN_OWN_ZONE), INCOMPLETE),
    "60 unusual zone rules, 5,000 events with ends": File(
        lambda: in_zone_of_unusual_rules(5_000, IN_OWN_ZONE.replace("DURATION:PT1H", "DTEND;TZID=z0:20270105T110000")),
        Outcome(Ending.REFUSAL, "limit on work"),
    ),
    "an undefined zone since 1900, 3,000 events": File(
        lambda: calendar(numbered(event("DTSTART;TZID=Europe/London:19000105T100000"), 3_000)),
        listed(0),
        new(3_000),
    ),
    "components 4 million deep": File(
        lambda: calendar(event(DAILY + "BEGIN:X\n" * 4_000_000 + "END:X\n" * 4_000_000)), ENTRY_TOO_LARGE, ENTRY_TOO_LARGE
    ),
    "a line of 60 MiB": File(
        lambda: calendar(event(f"{TUESDAY}DESCRIPTION:{'a' * (60 << 20)}")), ENTRY_TOO_LARGE, ENTRY_TOO_LARGE
    ),
    "a name of 60 MiB": File(lambda: calendar(f"X-WR-CALNAME:{'a ' * (30 << 20)}\n{event(TUESDAY)}"), listed(1), new(1)),
    "a zone behind 15 million parameters": File(
        lambda: calendar(event(f"DTSTART{';A=b' * 15_000_000};TZID=z0:20270105T100000")), ENTRY_TOO_LARGE, ENTRY_TOO_LARGE
    ),
    "no UID, 20 million lines": File(
        lambda: calendar(without_uid(TUESDAY + "X:\n" * 20_000_000)), ENTRY_TOO_LARGE, ENTRY_TOO_LARGE
    ),
    "folded at each of 300,000 bytes": File(lambda: folded_at_every_byte(300_000), listed(1), new(1)),
    "folded at each of 20 million bytes": File(lambda: folded_at_every_byte(20_000_000), ENTRY_TOO_LARGE, ENTRY_TOO_LARGE),
    "2 million empty VCALENDARs": File(lambda: calendar("") * 2_000_000 + calendar(event(TUESDAY)), listed(1), new(1)),
    "every second, 20,000 entries": File(
        lambda: calendar(numbered(event(TUESDAY + "RRULE:FREQ=SECONDLY"), 20_000)), INCOMPLETE, new(20_000)
    ),
    "never, 20,000 entries": File(
        lambda: calendar(numbered(event(f"{LONG_AGO}{NEVER};COUNT=5"), 20_000)), INCOMPLETE, new(20_000)
    ),
    "100,000 busy periods": File(
        lambda: busy(times(MOST_ENTRIES, 1)), FULL_PAGE, Outcome(Ending.INCOMPLETE, " 100000 refused")
    ),
    "100,001 busy periods": File(lambda: busy(times(MOST_ENTRIES + 1, 1)), TOO_MANY, TOO_MANY),
    "one busy period 2 million times": File(
        lambda: busy(["20270105T090000Z"] * 2_000_000), listed(1), Outcome(Ending.INCOMPLETE, " 1 refused")
    ),
}
