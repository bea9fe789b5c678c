"""Prints each zone's offsets from 2020 to 2037, by the IANA release in the tzdata package.

A line is a name, and then pairs of an instant and the offset from then on, in seconds.
"""

import sys
import zoneinfo
from datetime import UTC, datetime

import tzdata

FIRST, END = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (2020, 2038))
DAY = 86_400


def changes(zone):
    def offset(instant):
        return int(datetime.fromtimestamp(instant, zone).utcoffset().total_seconds())

    yield FIRST, offset(FIRST)
    for low in range(FIRST, END, DAY):
        high = low + DAY
        if offset(low) != offset(high):
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if offset(middle) == offset(low) else (low, middle)
            yield high, offset(high)


print(f"IANA release {tzdata.IANA_VERSION}", file=sys.stderr)
# Not the system's files, which may be older.
zoneinfo.reset_tzpath([])
for name in sorted(zoneinfo.available_timezones() - {"Factory"}):
    print(name, *(number for change in changes(zoneinfo.ZoneInfo(name)) for number in change))
