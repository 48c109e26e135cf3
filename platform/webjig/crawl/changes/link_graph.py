"""Which pages a pass has shown to be gone: those that are not found, and those that nothing links to any more.

A series' visits and their links are a graph, whose roots are its seeds. A page that was not read keeps
its links. What one series reads also corrects the links that other series have stored for the same pages.
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from webjig.crawl.changes.evidence import is_believed
from webjig.crawl.changes.numbered_pages import is_numbered, list_name
from webjig.crawl.changes.suspects import has_lost_links
from webjig.crawl.changes.visits import FollowedLink, Links, Visit, decode_visit, encode_visit
from webjig.frontier.contract import CUT, FAILED, NOT_FOUND, SKIPPED, Entry, Frontier
from webjig.frontier.scope import Scope
from webjig.page.urls import site_of
from webjig.store.bulk import chunks
from webjig.store.crawls import visits
from webjig.store.crawls.series import SeriesInfo, read_series
from webjig.store.crawls.visits import VisitRow
from webjig.store.database import Connection
from webjig.store.results import record_pages

DOUBT_SECONDS = 7 * 86_400  # a page that has failed for longer no longer holds anything back


@dataclass
class Lost:
    """What a pass has found. Nothing is written until health has had its say."""

    rows: dict[tuple[int, bytes], VisitRow] = field(default_factory=dict)  # by series and key
    not_found: set[bytes] = field(default_factory=set)
    doubtful: set[bytes] = field(default_factory=set)  # they may have moved to a list page that was not read
    unvisited: set[bytes] = field(default_factory=set)  # still linked, but beyond a limit or a seed not due
    corrected: list[VisitRow] = field(default_factory=list)  # of other series
    unread_lists: set[str] = field(default_factory=set)  # as `list_name` gives them

    def add(self, rows: Iterable[VisitRow]) -> None:
        self.rows |= {(row.series, row.key): row for row in rows}


def reachable(
    rows: Mapping[bytes, VisitRow], roots: Iterable[bytes], links_of: Callable[[Visit], Links]
) -> set[bytes]:
    """The roots, and those of the rows that their links lead to."""
    reached = {key for key in roots if key in rows}
    queue = list(reached)
    while queue:
        row = rows[queue.pop()]
        if row.failure not in NOT_FOUND:
            targets = (links_of(decode_visit(row.visit)).targets().keys() & rows.keys()) - reached
            reached |= targets
            queue += targets
    return reached


def known_links(visit: Visit) -> Links:
    return visit.known_links


def find_lost(
    connection: Connection, series: int, run: int, frontier: Frontier, trusts_frontier: bool
) -> Lost:
    """Of the run's own series. Unless it `trusts_frontier` to hold every link, only a 404 or 410 counts."""
    lost, unreached = Lost(), set[bytes]()
    for keys in chunks(visits.keys_not_read_in(connection, series, run)):
        known = frontier.look_up(keys)
        for key in keys:
            entry = known.get(key)
            if entry is None or (entry.state == SKIPPED and str(entry.reason).startswith("deny")):
                (unreached if trusts_frontier else lost.unvisited).add(key)
            elif entry.state == FAILED and entry.reason in NOT_FOUND:
                lost.not_found.add(key)
            elif entry.state in (CUT, SKIPPED):
                lost.unvisited.add(key)
    unread_urls, has_unknown_seed = _note_unread(connection, series, run, lost)
    lost.add(visits.own_visits(connection, series, lost.not_found).values())
    if unreached:
        rows = visits.own_visits(connection, series, unreached | lost.unvisited)
        lost.unvisited = reachable(rows, lost.unvisited, known_links)
        rows = {key: row for key, row in rows.items() if key not in lost.unvisited}

        def may_have_moved(row: VisitRow) -> bool:
            visit = decode_visit(row.visit)
            is_unread = (visit.requested_url or visit.url) in unread_urls  # with another carried record, say
            return (
                is_unread
                or row.site in has_unknown_seed
                or list_name(visit.found_on or "") in lost.unread_lists
            )

        lost.doubtful = reachable(
            rows, [key for key, row in rows.items() if may_have_moved(row)], known_links
        )
        lost.add(rows.values())
    return lost


def _note_unread(connection: Connection, series: int, run: int, lost: Lost) -> tuple[set[str], set[str]]:
    """Returns the URLs that could not be read, and the sites with a seed that never has been."""
    urls, sites = set(), set()
    for row in visits.failed_in(connection, series, run):
        visit = decode_visit(row.visit)
        is_old = (row.failing_since or 0) < time.time() - DOUBT_SECONDS
        if row.failure in NOT_FOUND or is_believed(row, visit) or is_old:
            continue
        urls.add(url := visit.requested_url or visit.url)
        if row.is_seed and not row.read_at:
            sites.add(row.site)
        is_list = len(visit.records) != 1 and bool(visit.records or visit.known_links)
        if is_numbered(url) or (is_list and not visit.last_good) or (visit.last_good and not visit.records):
            lost.unread_lists.add(list_name(url))
    return urls, sites


@dataclass
class OtherSeries:
    """Applies what a series has just read to the other series that reach the same pages."""

    connection: Connection
    series: int
    info: SeriesInfo
    scope: Scope
    lost: Lost

    def find_lost(self, removed_seeds: Mapping[int, Collection[bytes]]) -> None:
        """Adds to `lost`. `removed_seeds` has, by series, the keys of seeds that their templates no longer have."""
        own_lost = {key for _, key in self.lost.rows} - self.lost.doubtful
        suspects: dict[int, set[bytes]] = {number: set(keys) for number, keys in removed_seeds.items()}
        for key, stored in visits.visits_of_keys(self.connection, own_lost).items():
            for row in (row for row in stored if row.series != self.series):
                suspects.setdefault(row.series, set()).add(key)
        for row, dropped in self._corrections():
            self.lost.corrected.append(row)
            suspects.setdefault(row.series, set()).update(dropped)
        for row in self._no_longer_in_doubt():
            suspects.setdefault(row.series, set()).add(row.key)
        for number, keys in suspects.items():
            rows = {row.key: row for row in visits.all_visits(self.connection, number)}
            rows |= {row.key: row for row in self.lost.corrected if row.series == number}
            below = reachable(rows, keys, known_links)
            found = {key: row for key, row in rows.items() if key not in self.lost.not_found}
            seeds = {key for key, row in found.items() if row.is_seed} - set(removed_seeds.get(number, ()))
            alive = reachable(found, seeds, known_links)
            self.lost.add(rows[key] for key in below if key not in alive or rows[key].failure in NOT_FOUND)

    def _no_longer_in_doubt(self) -> list[VisitRow]:
        """Pages that another series holds since it could not read their list, which this one has read whole."""
        missing = record_pages.missing_rows_of(self.connection, self.info.variants)
        held = {row.page for row in missing if not row.is_confirmed}
        stored = visits.visits_of_keys(self.connection, held).values() if held else ()
        theirs = [row for rows in stored if all(each.series != self.series for each in rows) for row in rows]
        if not theirs:
            return []
        lists, unread = set(), set()
        for row in visits.all_visits(self.connection, self.series):
            visit = decode_visit(row.visit)
            if row.failure is None:
                lists.add(list_name(visit.url))
            elif row.failure not in NOT_FOUND:
                unread.add(url := visit.requested_url or visit.url)
                unread.add(list_name(url))
        return [
            row
            for row in theirs
            if list_name((visit := decode_visit(row.visit)).found_on or "")
            in lists - unread - self.lost.unread_lists
            and (visit.requested_url or visit.url) not in unread
        ]

    def _corrections(self) -> list[tuple[VisitRow, set[bytes]]]:
        """Other series' visits without the links that are no longer there, each with those links' keys."""
        differing = [
            (own, row, theirs)
            for encoded, row in visits.older_copies(self.connection, self.series)
            if (own := decode_visit(encoded)).packed_links != (theirs := decode_visit(row.visit)).packed_links
            and (self.series, row.key) not in self.lost.rows
        ]
        for own, _, theirs in differing:  # this series may have no good read of its own to doubt it by
            if has_lost_links(theirs.links, theirs.outline or own.outline, own):
                self.lost.unread_lists.add(list_name(own.url))
        differing = [each for each in differing if list_name(each[0].url) not in self.lost.unread_lists]
        infos, corrections = read_series(self.connection, {row.series for _, row, _ in differing}), []
        for own, row, theirs in differing:
            if row.series in infos and (dropped := self._dropped(own, theirs, infos[row.series])):
                links = theirs.known_links
                theirs.packed_links, theirs.last_good = (
                    links.only(links.targets().keys() - dropped).pack(),
                    None,
                )
                theirs.forbid_reuse()
                corrections.append((row._replace(visit=encode_visit(theirs)), dropped))
        return corrections

    def _dropped(self, own: Visit, theirs: Visit, other: SeriesInfo) -> set[bytes]:
        """The links of their visit that this series would have seen, if they were still there."""
        mine = self.info.variants
        unlike = {name for name, variant in other.variants.items() if mine.get(name) != variant}
        owners = {template.name for template in self.scope.owners(own.url)}
        if unlike & set(other.personal) or (owners - other.variants.keys()) & set(self.info.personal):
            return set()
        present, links, rule = own.links.targets(), theirs.known_links, self.scope.links_from(own.url)
        urls = set(present.values())

        def would_see(url: str) -> bool:
            return (not unlike and site_of(url) == site_of(own.url)) or not self.scope.refusal(url, rule)

        def would_follow(link: FollowedLink) -> bool:
            maker = Entry(link.key, link.url, link.packed_request).request.template
            return maker not in unlike and not (unlike and link.url in urls)

        seen = Links(
            [url for url in links.found if would_see(url)],
            [link for link in links.follows if would_follow(link)],
            [listed for listed in links.listed if self.scope.reaches(listed[0])],
        )
        dropped = seen.targets().keys() - present.keys()
        # A page that this series still reaches has only moved.
        still_here = visits.own_visits(self.connection, self.series, dropped)
        lost = self.lost
        return {
            key
            for key in dropped
            if key not in still_here or ((self.series, key) in lost.rows and key not in lost.doubtful)
        }
