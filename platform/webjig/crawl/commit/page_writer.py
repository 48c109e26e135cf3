"""Writing what a batch of pages gave: records, visits and problems. It says what that means for the frontier."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from webjig.crawl.changes.causes import Edits, PageCauses
from webjig.crawl.changes.evidence import (
    PageEvidence,
    Read,
    doubt_new_page,
    is_new_error_page,
    weigh,
    weigh_redirect,
)
from webjig.crawl.changes.revisit import Revisit
from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.changes.visits import Links, Visit, decode_visit, encode_visit
from webjig.crawl.commit.admission import entries_from, uncarried
from webjig.crawl.commit.batch import FinishedPage
from webjig.crawl.commit.recent_links import RecentLinks
from webjig.crawl.ipc.messages import Result
from webjig.frontier.contract import DONE, FAILED, NOT_FOUND, SKIPPED, Entry, Outcome
from webjig.frontier.scope import Scope
from webjig.language.runtime.output import Problem, Record
from webjig.page.urls import site_of
from webjig.store.crawls import visits
from webjig.store.crawls.visits import VisitRow
from webjig.store.database import Connection
from webjig.store.results import record_pages
from webjig.store.results.change_log import Origin
from webjig.store.results.record_pages import Missing, RecordPage
from webjig.store.results.records import UNCHANGED, Saved, Saving, save_or_split, stored_records


@dataclass
class FrontierUpdate:
    outcomes: list[Outcome]
    problems: list[Problem]
    entries: list[Entry] = field(default_factory=list)
    landed: list[Outcome] = field(default_factory=list)  # pages that redirects led to


@dataclass(frozen=True)
class PassContext:
    """What holds for all batches of a run."""

    origin: Origin
    scope: Scope
    signatures: Signatures
    edits: Edits
    has_history: bool  # false in an empty database, where nothing needs to be looked up
    recent_links: RecentLinks = field(default_factory=RecentLinks)


class PageWriter:
    """For one batch."""

    def __init__(
        self, connection: Connection, context: PassContext, finished: Sequence[FinishedPage]
    ) -> None:
        self._connection, self._context, self._finished = connection, context, finished
        self._run, self._series, self._now = context.origin.run, context.origin.series, time.time()
        self._templates = context.scope.by_name
        keys = [page.outcome.entry.key for page in finished] if context.has_history else []
        keys += [r.redirected_to.key for _, r, _ in finished if keys and r and r.redirected_to]
        self._prior = visits.own_visits(connection, self._series, keys)
        self._given_before = record_pages.on_pages(connection, keys)
        self.update = FrontierUpdate([page.outcome for page in finished], [])
        self.pages_of: Counter[str] = Counter()
        self._saved = Saved()
        self._visits: dict[bytes, VisitRow] = {}
        self._records: list[Record] = []
        self._given: list[tuple[bytes, str, str, str]] = []
        self._suspects: dict[str, int] = {}
        self._unchanged: list[RecordPage] = []
        self._missing: list[Missing] = []
        self._causes: dict[bytes, PageCauses] = {}

    def write(self) -> Saved:
        connection = self._connection
        for outcome, result, revisit in self._finished:
            if revisit:
                self._note_unchanged(outcome.entry, revisit)
            elif outcome.state in (FAILED, SKIPPED):
                self._note_unread(outcome)
            elif result:
                self._note_result(outcome.entry, result)
        record_pages.note_unchanged(connection, self._run, self._unchanged)
        if self._records:
            saving = Saving(self._context.origin, self._cause_of, self._suspects)
            self._saved.add(save_or_split(connection, self._records, saving))
            record_pages.note_given(connection, self._run, self._given)
        record_pages.note_missing(connection, self._run, self._missing)
        visits.save_visits(connection, self._visits.values())
        self.update.problems += self._saved.refused
        return self._saved

    def _rows_of(self, key: bytes) -> list[RecordPage]:
        """The records that the page gave this run's templates, with these parameters."""
        variant = self._context.signatures.variant
        return [
            row
            for row in self._given_before.get(key, ())
            if (template := self._templates.get(row.template))
            and (row.variant in ("", variant(template)) or not variant(template))
        ]

    def _note_unchanged(self, entry: Entry, revisit: Revisit) -> None:
        visit, rows = revisit.visit, self._rows_of(entry.key)
        links = self._context.recent_links.unreported(visit.links, entry.depth_left)
        self.update.entries += entries_from(entry, visit.url, links)
        self.pages_of.update(template.name for template in self._context.scope.matching(visit.url))
        self._unchanged += rows
        self._saved.counts[UNCHANGED] += len(rows)
        self._saved.by_template.update(row.template for row in rows)
        row = revisit.row._replace(
            series=self._series, is_seed=entry.found_on is None, failure=None, failing_since=None
        )
        if row != self._prior.get(entry.key):
            self._visits[entry.key] = row

    def _note_unread(self, outcome: Outcome) -> None:
        """A page that could not be read counts as unchanged. One that is not found is dealt with at the end."""
        entry, reason, prior = outcome.entry, str(outcome.reason), self._prior.get(outcome.entry.key)
        self.update.problems += uncarried(entry, reason)
        if reason not in NOT_FOUND:
            self._unchanged += self._rows_of(entry.key)
            if prior:
                self._follow_known_links(entry, decode_visit(prior.visit))
        is_seed = entry.found_on is None
        is_of_note = outcome.state == FAILED or (
            reason.startswith("robots") and self._context.scope.matching(entry.url)
        )
        if prior or is_seed or (is_of_note and reason not in NOT_FOUND):
            row = prior or self._row(entry, Visit(entry.url, b""))._replace(read_at=0.0)
            since = row.failing_since or self._now
            self._visits[entry.key] = row._replace(
                run=self._run, is_seed=is_seed, failure=reason, failing_since=since
            )

    def _follow_known_links(self, entry: Entry, visit: Visit) -> None:
        """Only to pages that the series still has, so that an old link brings no gone record back."""
        links = visit.known_links
        known = visits.own_visits(self._connection, self._series, links.targets())
        self.update.entries += entries_from(entry, visit.url, links.only(known))

    def _note_result(self, entry: Entry, result: Result) -> None:
        if result.redirected_to:
            hop = Links(follows=[replace(result.redirected_to, priority=entry.priority)])
            once = result.visit.once_signature if result.visit else b""
            visit = Visit(result.redirected_to.url, hop.pack(), once_signature=once)
            read = self._read(entry, visit, Result(0))
            self._apply(entry, visit, weigh_redirect(visit, result.visit, read, self._run))
            entry = next(entries_from(entry, entry.url, hop))
            self.update.entries.append(entry)
            if result.visit:
                self.update.landed.append(Outcome(entry, DONE, result.status))
        if result.visit and result.fresh is not None:
            read = self._read(entry, result.visit, result)
            is_carried = entry.packed_request is not None and entry.request.carried is not None
            may_replace_another = (
                is_carried and self._context.has_history and not self._context.origin.is_initial
            )
            if is_new_error_page(read, may_replace_another, self._templates, self._load):
                evidence = doubt_new_page(read, self._run)
            elif read.prior or read.rows or result.problems:
                evidence = weigh(
                    read, self._run, self._templates, self._context.signatures.variant, self._load
                )
            else:
                evidence = PageEvidence(result.records)
            self._apply(entry, result.visit, evidence)
            links = self._context.recent_links.unreported(result.fresh, entry.depth_left)  # by any worker
            self.update.entries += entries_from(entry, result.visit.url, links)
            self.update.problems += result.problems
            self.pages_of.update(result.templates)

    def _read(self, entry: Entry, visit: Visit, result: Result) -> Read:
        row = self._prior.get(entry.key)
        prior = decode_visit(row.visit) if row and row.read_at else None
        causes = self._causes[entry.key] = PageCauses(self._context.edits, is_first_read=prior is None)
        if prior and prior.checksum is not None:
            causes.is_same_response = prior.checksum == visit.checksum and prior.signature != visit.signature
        if prior and prior.outline:
            causes.new_templates = frozenset(visit.revisions.keys() - prior.revisions.keys())
        causes.by_earlier = {name: {each.id: each for each in own} for name, own in result.by_earlier.items()}
        return Read(visit, result.records, result.problems, prior, self._rows_of(entry.key), causes)

    def _apply(self, entry: Entry, visit: Visit, evidence: PageEvidence) -> None:
        variant = self._context.signatures.variant
        self._records += evidence.records
        for record in evidence.records:
            template = self._templates.get(record.template)  # a plug-in may make records of its own
            self._given.append((entry.key, record.template, variant(template) if template else "", record.id))
        self._suspects |= evidence.suspects
        self._missing += evidence.missing
        self._unchanged += evidence.kept
        row = self._row(entry, visit)
        if evidence.failure:
            prior = self._prior.get(entry.key)
            row = row._replace(
                failure=evidence.failure, failing_since=(prior and prior.failing_since) or self._now
            )
        self._visits[entry.key] = row
        if evidence.keeps_old_links:
            self._follow_known_links(entry, visit)

    def _row(self, entry: Entry, visit: Visit) -> VisitRow:
        visit.found_on, visit.requested_url = entry.found_on, entry.url if entry.url != visit.url else None
        site, is_seed = site_of(entry.url), entry.found_on is None
        return VisitRow(
            entry.key,
            self._series,
            self._run,
            site,
            is_seed,
            self._now,
            True,
            None,
            None,
            encode_visit(visit),
        )

    def _load(self, ids: Iterable[str]) -> dict[str, Record]:
        return {key: record for key, (record, _) in stored_records(self._connection, ids).items()}

    def _cause_of(self, old: Record | None, new: Record) -> str:
        causes = self._causes.get(new.page) or PageCauses(self._context.edits)
        return causes.of_record(old, new, self._templates.get(new.template))
