"""Marking records gone: at the end of a pass, when the user accepts what was held, and when a template is removed."""

from collections.abc import Collection, Iterable

from webjig.crawl.changes.evidence import LOST_CONTENT, is_believed
from webjig.crawl.changes.link_graph import Lost, reachable
from webjig.crawl.changes.numbered_pages import list_name
from webjig.crawl.changes.visits import decode_visit, encode_visit
from webjig.store.crawls import visits
from webjig.store.crawls.series import SeriesInfo, all_series, read_series, update_series
from webjig.store.database import Connection
from webjig.store.definitions import templates
from webjig.store.results import record_pages
from webjig.store.results.change_log import SITE, TEMPLATE, Origin
from webjig.store.results.record_pages import Missing, RecordPage


def note_lost_records(
    connection: Connection, origin: Origin, info: SeriesInfo, lost: Lost, is_edit: bool
) -> None:
    """Marks as missing the records of lost pages, unless another series of their template still reaches them."""
    keys = {key for _, key in lost.rows}
    stored = visits.visits_of_keys(connection, keys)
    infos = read_series(connection, {row.series for rows in stored.values() for row in rows})

    def is_reached(row: RecordPage) -> bool:
        return any(
            (each.series, each.key) not in lost.rows
            and _runs_for(info if each.series == origin.series else infos.get(each.series), row)
            for each in stored[row.page]
        )

    missing = []
    for key, rows in record_pages.on_pages(connection, keys).items():
        own = lost.rows.get((origin.series, key))
        cause = TEMPLATE if key not in lost.not_found and (is_edit or (own and own.is_seed)) else SITE
        for row in rows:
            if row.template in info.variants and (key in lost.not_found or not is_reached(row)):
                missing.append(Missing(row, cause, key not in lost.doubtful))
    # A row that has left one page of a list may now be on a page of it that could not be read.
    for row in record_pages.missing_rows(connection, origin.run) if lost.unread_lists else ():
        if row.is_confirmed and list_name(row.url) in lost.unread_lists:
            missing.append(Missing(row, row.missing_cause or SITE, False))
    record_pages.note_missing(connection, origin.run, missing)


def _runs_for(info: SeriesInfo | None, row: RecordPage) -> bool:
    variant = info.variants.get(row.template) if info else None
    return variant is not None and (row.variant in ("", variant) or not variant)


def forget_lost_pages(
    connection: Connection, origin: Origin, lost: Lost, held_sites: Collection[str]
) -> None:
    """Once their records are gone. Where a site's are held, its pages stay as they were, ready for its recovery."""
    with_records = record_pages.on_pages(connection, {key for _, key in lost.rows})
    by_series: dict[int, list[bytes]] = {}
    for (number, key), row in lost.rows.items():
        if row.site not in held_sites and key not in with_records and key not in lost.doubtful:
            by_series.setdefault(number, []).append(key)
    updated = [row for row in lost.corrected if row.site not in held_sites]
    for row in visits.failed_in(connection, origin.series, origin.run):
        visit = decode_visit(row.visit)
        if is_believed(row, visit) and row.site not in held_sites:
            visit.last_good = None
            updated.append(row._replace(visit=encode_visit(visit), failure=None, failing_since=None))
    visits.save_visits(connection, updated)
    for number, keys in by_series.items():
        visits.delete_visits(connection, number, keys)


def accept_missing(connection: Connection, template: str, origins: Iterable[Origin]) -> int:
    """Takes the template's suspect pages as they now are, and marks all its missing records gone."""
    origin, rows = Origin(), record_pages.missing_rows_of(connection, [template])
    for origin in origins:
        suspects = [
            row
            for row in visits.failed_in(connection, origin.series, origin.run)
            if row.failure == LOST_CONTENT
        ]
        if not suspects:
            continue
        graph = {row.key: row for row in visits.all_visits(connection, origin.series)}
        seeds = [key for key, row in graph.items() if row.is_seed]
        behind = reachable(graph, seeds, lambda visit: visit.known_links)
        for row in suspects:
            visit = decode_visit(row.visit)
            visit.last_good = None
            graph[row.key] = row._replace(visit=encode_visit(visit), failure=None, failing_since=None)
        behind -= reachable(graph, seeds, lambda visit: visit.known_links)
        visits.save_visits(connection, (graph[row.key] for row in suspects))
        unlinked = (row for own in record_pages.on_pages(connection, behind).values() for row in own)
        rows += [row._replace(missing_cause=SITE) for row in unlinked if row.template == template]
    return record_pages.remove(connection, origin, rows)


def retire_removed_templates(connection: Connection) -> dict[str, int]:
    """Marks their records gone, be they removed by a command or by SQL. Returns how many, by template."""
    present, counts = templates.names(connection), dict[str, int]()
    for number, info in all_series(connection).items():
        if removed := info.variants.keys() - present:
            for name in removed - counts.keys():
                rows = record_pages.rows_of_template(connection, name)
                counts[name] = record_pages.remove(connection, Origin(info.last_run, number), rows, TEMPLATE)
            info.variants = {name: each for name, each in info.variants.items() if name not in removed}
            update_series(connection, number, info)
    return counts
