"""What one read of a page proves about the records and links that it had before."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from webjig.crawl.changes.causes import PageCauses
from webjig.crawl.changes.numbered_pages import is_numbered
from webjig.crawl.changes.suspects import has_lost_links, has_lost_values
from webjig.crawl.changes.visits import LastGood, Links, Visit
from webjig.language.records.values import is_empty
from webjig.language.runtime.output import Problem, Record
from webjig.language.template.compiled import Template
from webjig.language.template.fields import page_fields
from webjig.store.crawls.visits import VisitRow
from webjig.store.results.record_pages import Missing, RecordPage

# Why a page that answered 200 still counts as not read.
LOST_CONTENT = "lost all its content"


@dataclass
class Read:
    """A page as this pass has read it, and what was known of it."""

    visit: Visit
    records: list[Record]
    problems: Sequence[Problem]
    prior: Visit | None
    rows: Sequence[RecordPage]  # the records that it gave before, of this run's templates
    causes: PageCauses


@dataclass
class PageEvidence:
    records: list[Record]  # to store
    suspects: dict[str, int] = field(default_factory=dict)  # those whose change must be held: since which run
    missing: list[Missing] = field(default_factory=list)
    kept: list[RecordPage] = field(default_factory=list)  # not given, and not missing either
    failure: str | None = None
    keeps_old_links: bool = False


def weigh(
    read: Read,
    run: int,
    templates: Mapping[str, Template],
    variant_of: Callable[[Template], str],
    load: Callable[[Iterable[str]], Mapping[str, Record]],
) -> PageEvidence:
    """Also notes in the visit what the page was like, if it is suspect. `load` gives stored records by id."""
    visit, prior = read.visit, read.prior
    given = {(record.template, record.id): record for record in read.records}
    absent = [
        row
        for row in read.rows
        if (row.template, row.id) not in given or row.variant != variant_of(templates[row.template])
    ]
    good = _last_good(prior, visit, run)
    outage = next((problem.reason for problem in read.problems if problem.is_outage), None)
    if outage or visit.opened_unavailable:
        records = _with_old_values(read, templates, load)
        if outage or absent or [each.digest for each in records] != [each.digest for each in read.records]:
            _mark_suspect(visit, LastGood(prior.known_links.pack() if prior else b"", good.outline, run))
            failure = f"read in part: {outage or 'a page that it opens says that it is unavailable':.200}"
            return PageEvidence(records, kept=list(read.rows), failure=failure, keeps_old_links=True)
    has_new_errors = visit.error_count > 0 and not (prior and prior.error_count and not prior.last_good)
    emptied = _templates_that_lost_all(read, given, good.outline, templates, load)
    is_suspect = bool(emptied) or (has_new_errors and bool(absent))
    if good.packed_links and good.packed_links != visit.packed_links and not is_suspect:
        if has_new_errors:
            is_suspect = not Links.unpack(good.packed_links).targets().keys() <= visit.links.targets().keys()
        elif good.outline != visit.outline or not visit.packed_links:
            is_suspect = has_lost_links(Links.unpack(good.packed_links), good.outline, visit)
    is_first_sight = is_suspect and good.since_run == run
    known = {row.id for row in read.rows}
    evidence = PageEvidence(
        [record for record in read.records if record.template not in emptied or record.id in known],
        {record.id: good.since_run for record in read.records if record.template in emptied},
        failure=LOST_CONTENT if is_suspect else None,
        keeps_old_links=is_first_sight,
    )
    rejected = {problem.record_id for problem in read.problems}
    for row in absent:
        cause = read.causes.of_missing(row.template, row.id, row.template in visit.revisions)
        is_rejected = row.id in rejected and row.template not in emptied
        evidence.missing.append(Missing(row, cause, not (is_first_sight or is_rejected)))
    if is_suspect:
        _mark_suspect(visit, good)
    return evidence


def weigh_redirect(hop: Visit, landing: Visit | None, read: Read, run: int) -> PageEvidence:
    """For a page that redirects. One that has begun to lead to nothing of use is suspect."""
    good = _last_good(read.prior, landing or hop, run)
    hop.outline = landing.outline if landing else b""
    is_useful = (
        landing is not None and bool(landing.records or landing.packed_links) and not landing.looks_broken
    )
    has_lost_links = good.packed_links not in (b"", hop.packed_links) and not is_useful
    has_lost_records = bool(read.rows) and not (is_useful and landing and landing.records)
    is_suspect = has_lost_links or has_lost_records
    is_first_sight = is_suspect and good.since_run == run
    if is_suspect:
        _mark_suspect(hop, good)
    missing = [
        Missing(row, read.causes.of_missing(row.template, row.id, True), not is_first_sight)
        for row in read.rows
    ]
    return PageEvidence(
        [], missing=missing, failure=LOST_CONTENT if is_suspect else None, keeps_old_links=is_first_sight
    )


def _last_good(prior: Visit | None, now: Visit, run: int) -> LastGood:
    """A page that says that it is unavailable, or that fails in another way than before, is seen as if anew."""
    if prior is None or prior.last_good is None:
        return LastGood(prior.packed_links, prior.outline, run) if prior else LastGood(b"", b"", run)
    good = prior.last_good
    is_new_sight = now.outline != prior.outline or (now.says_unavailable and now.outline != good.outline)
    return LastGood(good.packed_links, good.outline, run) if is_new_sight else good


def is_new_error_page(
    read: Read,
    may_replace_another: bool,
    templates: Mapping[str, Template],
    load: Callable[[Iterable[str]], Mapping[str, Record]],
) -> bool:
    """For a page with no good read to go by. A request that carries other values than before is a new one too."""
    visit, last_good = read.visit, read.prior and read.prior.last_good
    was_never_good = last_good and not last_good.packed_links
    if read.rows or (read.prior and not (was_never_good and visit.says_unavailable)):
        return False
    is_outage = visit.says_unavailable and visit.looks_broken
    if is_outage and not read.records and is_numbered(visit.url):
        return True  # items may have moved to this page of a list
    is_doubtful = bool(visit.revisions) and (may_replace_another or (is_outage and bool(read.records)))
    return is_doubtful and _gives_nothing_of_its_own(read, templates, load)


def _gives_nothing_of_its_own(
    read: Read, templates: Mapping[str, Template], load: Callable[[Iterable[str]], Mapping[str, Record]]
) -> bool:
    """Whether the page gives next to nothing and looks like an error page, or empties a stored record."""
    visit, rejected = (
        read.visit,
        [each.record for each in read.problems if each.kind == "reject" and each.record],
    )
    names = {name for own in visit.revisions if own in templates for name in page_fields(templates[own].body)}
    new = [msgspec.json.decode(fields) for fields in (*(each.fields for each in read.records), *rejected)]
    if old := [msgspec.json.decode(each.fields) for each in load(each.id for each in read.records).values()]:
        return has_lost_values(old, new, names, b"", visit)
    filled = {name for fields in new for name in names if not is_empty(fields.get(name))}
    if visit.looks_broken or visit.says_unavailable:
        return bool(new or not visit.links.follows) and len(filled) < min(2, len(names))
    return bool(rejected) and not filled


def doubt_new_page(read: Read, run: int) -> PageEvidence:
    """Counts it as not read, so that what an earlier request for its URL gave is held."""
    _mark_suspect(read.visit, LastGood(b"", b"", run))
    return PageEvidence([], failure=LOST_CONTENT)


def _mark_suspect(visit: Visit, good: LastGood) -> None:
    visit.last_good = good
    visit.checksum = None
    visit.forbid_reuse()


def _templates_that_lost_all(
    read: Read,
    given: Mapping[tuple[str, str], Record],
    outline: bytes,
    templates: Mapping[str, Template],
    load: Callable[[Iterable[str]], Mapping[str, Record]],
) -> set[str]:
    if read.causes.is_same_response and read.records:  # an edit's doing, which health judges
        return set()
    by_template: dict[str, list[RecordPage]] = {}
    for row in read.rows:
        by_template.setdefault(row.template, []).append(row)
    lost = set()
    for name, rows in by_template.items():
        if any((record := given.get((name, row.id))) and record.digest == row.digest for row in rows):
            continue
        if (
            name not in read.visit.revisions and name in read.causes.edits.fields
        ):  # its pattern has been edited
            continue
        old = [msgspec.json.decode(record.fields) for record in load(row.id for row in rows[:200]).values()]
        new = [msgspec.json.decode(record.fields) for record in read.records if record.template == name]
        if has_lost_values(old, new, page_fields(templates[name].body), outline, read.visit):
            lost.add(name)
    return lost


def _with_old_values(
    read: Read, templates: Mapping[str, Template], load: Callable[[Iterable[str]], Mapping[str, Record]]
) -> list[Record]:
    """The records of a page that was read in part, with their stored values in place of empty ones."""
    stored, records = load(record.id for record in read.records), []
    for record in read.records:
        pipeline = templates[record.template].record_pipeline if record.template in templates else None
        if (old := stored.get(record.id)) and pipeline:
            fields = msgspec.json.decode(record.fields)
            kept = {
                name: value
                for name, value in msgspec.json.decode(old.fields).items()
                if is_empty(fields.get(name))
            }
            records.append(pipeline.with_fields(record, fields | kept))
        elif not read.rows or not pipeline or pipeline.key:  # a row with no key may be an old one with a gap
            records.append(record)
    return records


def is_believed(row: VisitRow, visit: Visit) -> bool:
    """Whether a page that became suspect in an earlier run was the same again in the run that wrote the row."""
    return (
        row.failure == LOST_CONTENT and visit.last_good is not None and visit.last_good.since_run != row.run
    )
