"""What `changes` shows: the latest pass over each site, or the change log."""

import logging
import re
from collections.abc import Iterator

from webjig.errors import UsageError
from webjig.monitor.health.verdict import read_verdicts
from webjig.page.urls import site_of
from webjig.store.database import Database
from webjig.store.results import health
from webjig.store.results.changes import (
    Change,
    LogEntry,
    cursor_before,
    oldest_cursor,
    stream_log,
    stream_net_changes,
)

log = logging.getLogger("webjig")


def read_change_log(
    database: Database, template: str | None, since: float, after: int | str | None
) -> Iterator[Change]:
    if not re.fullmatch(r"[0-9]{1,18}", str(after or 0)):
        raise UsageError(f"{after!r} is not a cursor: give that of an earlier change, or 0 for the whole log")
    with database.read() as connection:
        cursor, oldest = int(after or 0), oldest_cursor(connection)
        if cursor and oldest and oldest > cursor + 1:
            log.warning(
                "warning: the log now begins at cursor %d; keep_history or purge has dropped what came before",
                oldest,
            )
        cursor = max(cursor, cursor_before(connection, since)) if since else cursor
    return stream_log(
        database, cursor, lambda entry: template in (None, entry.template) and entry.at >= since
    )


def changes_of_last_passes(database: Database, template: str | None) -> Iterator[Change]:
    with database.read() as connection:
        verdicts = read_verdicts(connection, [template] if template else health.judged_templates(connection))
    passes = {
        name: {(site.series, site.previous_run, site.run) for site in verdict.sites.values()}
        for name, verdict in verdicts.items()
    }
    cursors = [site.cursor for verdict in verdicts.values() for site in verdict.sites.values() if site.run]

    def is_wanted(entry: LogEntry) -> bool:
        own = passes.get(entry.template, ())
        return any(entry.series == series and after < entry.run <= last for series, after, last in own)

    for change, entry in stream_net_changes(database, min(cursors), is_wanted) if cursors else ():
        # One run may be the last of one site, and not of another.
        site, own = site_of(change.record["_url"]), verdicts[entry.template].sites
        later = [each for (_, name), each in own.items() if name == site and each.series == entry.series]
        if all(entry.run > each.previous_run for each in later):
            yield change
