"""What measure.py measures and speed.py prints."""

from enum import StrEnum


class Figure(StrEnum):
    FIRST = "spawn to first answer, no cache, ms"
    RESTART = "the same with a cache on disk, ms"
    AFTER_EDIT = "after another client's edit, ms"
    AFTER_PAUSE = "after a pause, ms"
    REPEATED = "straight after the last, ms"
    CPU = "CPU for one process, ms"
    MEMORY = "peak memory, MiB"
    ROWS = "rows"
    ROUND_TRIPS = "round trips of a restart"
    BATCH_BY_REFS = "a batch of 50 by refs, ms"
    BATCH_BY_IDS = "a batch of 50 by ids, ms"
    BARE_RANGE = "bare range query, ms"
    BARE_ETAGS = "bare list of all ETags, ms"
    BARE_SYNC = "bare full sync, ms"
