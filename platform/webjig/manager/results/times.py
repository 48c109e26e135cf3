"""Reading a time that a user gives."""

import re
from datetime import UTC, datetime, timedelta

from webjig.errors import UsageError
from webjig.sinks.words import as_time

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def read_time(since: datetime | str) -> datetime:
    """A time, which is in UTC unless it says otherwise, or a span before now."""
    if isinstance(since, datetime):
        return since if since.tzinfo else since.replace(tzinfo=UTC)
    if span := re.fullmatch(r"([0-9]{1,4})([smhdw])", since):
        return datetime.now(UTC) - timedelta(seconds=int(span[1]) * _SECONDS[span[2]])
    if moment := as_time(since.replace(" ", "T")):
        return moment
    raise UsageError(
        f"{since!r} is not a time like 2024-03-05 or 2024-03-05T06:30:00Z, nor a span like 6h or 2d"
    )
