"""Prints each zone's offsets from 1970 to 2037, by the IANA release in the tzdata package.

The first line is the release. Each other is a name, and then pairs of an instant and the offset from then on, in seconds.
"""

import zoneinfo
from datetime import UTC, datetime

import tzdata

FIRST, END = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (1970, 2038))
DAY = 86_400


def changes(zone):
    def offset(instant):
        return int(datetime.fromtimestamp(instant, zone).utcoffset().total_seconds())

    current = offset(FIRST)
    yield FIRST, current
    for low in range(FIRST, END, DAY):
        high = low + DAY
        if offset(high) != current:
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if offset(middle) == current else (low, middle)
            current = offset(high)
            yield high, current


print(tzdata.IANA_VERSION)
# Not the system's files, which may be older.
zoneinfo.reset_tzpath([])
for name in sorted(zoneinfo.available_timezones() - {"Factory"}):
    print(name, *(number for change in changes(zoneinfo.ZoneInfo(name)) for number in change))
