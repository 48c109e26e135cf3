"""When a schedule is due."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError

from webjig.errors import UsageError, suggestion
from webjig.store.definitions.schedules import ScheduleDefinition

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def next_due(schedule: ScheduleDefinition, last_start: float) -> float:
    """When a pass is due after one that began then. A new interval is due at once, and a new cron at its time."""
    if schedule.every:
        return schedule.added_at if last_start < schedule.added_at else last_start + schedule.every
    return _next_match(str(schedule.cron), schedule.timezone, int(max(last_start, schedule.added_at)))


@lru_cache(maxsize=4096)  # a running crawl asks for each of its seeds twice a second
def _next_match(cron: str, timezone: str, after: int) -> float:
    try:
        times = CronSim(_SHORTHANDS.get(cron.lower(), cron), datetime.fromtimestamp(after, _zone(timezone)))
        # In the hour that repeats as summer time ends, the first match may lie in the past.
        return next(at.timestamp() for at in times if at.timestamp() > after)
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "that day never comes"
        raise UsageError(
            f"cron {cron!r}: {cause}; write minute, hour, day, month and weekday, as in '0 6 * * *'"
        ) from None


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = suggestion(name, available_timezones()) or "; write one such as Europe/Paris"
        raise UsageError(f"there is no time zone {name!r}{hint}") from None
