"""Finalizing a run that has no page left: what is gone, how healthy its templates are, and when it is due again."""

import time
from collections.abc import Iterator

from webjig.crawl.changes import gone
from webjig.crawl.changes.evidence import LOST_CONTENT, is_believed
from webjig.crawl.changes.link_graph import Lost, OtherSeries, find_lost
from webjig.crawl.changes.visits import decode_visit
from webjig.crawl.commit.admission import uncarried
from webjig.crawl.commit.committer import Committer
from webjig.crawl.run.due_and_retry_times import note_pass
from webjig.crawl.run.prepare import PreparedCrawl, series_info
from webjig.crawl.run.seeds import keys_of_removed_seeds
from webjig.frontier.contract import CUT
from webjig.monitor.health.dead_links import dead_link_alarms
from webjig.monitor.health.judge import Judge, Judgement
from webjig.monitor.health.observation import observe
from webjig.monitor.health.outages import Unread
from webjig.monitor.health.webhook import call_webhook
from webjig.monitor.retention import apply_retention
from webjig.page.urls import site_of
from webjig.store.crawls import runs, visits
from webjig.store.crawls.problems import save_problems
from webjig.store.crawls.series import SeriesInfo, all_series, read_series, update_series
from webjig.store.database import Connection
from webjig.store.results import record_pages
from webjig.store.results.held_changes import release_held
from webjig.store.results.records import HELD, Saved, Saving, settle_clashes

STEP_FAILED = "a step of its script failed"


def finalize_run(committer: Committer, prepared: PreparedCrawl) -> None:
    run, settings = committer.run, prepared.spec.settings
    with committer.transaction() as connection:
        committer.before_finalize()
        run.state, run.ended_at = runs.FINISHED if committer.has_fetched else runs.FAILED, time.time()
        info = series_info(prepared, run, committer.context.signatures)
        lost = _find_lost(connection, committer, prepared, info)
        committer.count(settle_clashes(connection, Saving(committer.context.origin), lost.unvisited))
        judgement = _judge_and_apply(connection, committer, prepared, lost)
        info.last_run = run.id
        update_series(connection, run.series, info)
        if committer.frontier.tally[CUT] and not run.plan.was_finalized:
            cut = committer.frontier.entries(CUT)
            save_problems(
                connection, run.id, [each for entry in cut for each in uncarried(entry, "beyond max_depth")]
            )
        run.plan.was_finalized = True
        runs.forget_cookies(connection, run.id)
        runs.change_run(connection, run.id, state=run.state, ended_at=run.ended_at, plan=run.plan)
        old_runs = runs.runs_to_prune(connection, run.series, settings.keep_runs)
    if judgement.alarms and settings.webhook:
        call_webhook(settings.webhook, judgement.alarms)
    for old in old_runs:
        with committer.database.write() as connection:
            runs.delete_run(connection, old)
    if settings.keep_history:
        apply_retention(committer.database, float(settings.keep_history))


def _find_lost(
    connection: Connection, committer: Committer, prepared: PreparedCrawl, info: SeriesInfo
) -> Lost:
    run, context = committer.run, committer.context
    earlier = read_series(connection, [run.series]).get(run.series) or SeriesInfo()
    left_out = earlier.variants.keys() & prepared.broken.keys()
    info.variants |= {name: earlier.variants[name] for name in left_out}
    # In these cases a page may be missing from the frontier although something links to it.
    is_partial = (
        left_out
        or prepared.spec.settings.dedupe == "bloom-lossy"
        or (run.plan.frontier == "routed" and run.plan.not_due)
    )
    lost = find_lost(connection, run.series, run.id, committer.frontier, trusts_frontier=not is_partial)
    removed_seeds = {}
    if earlier.seeds != info.seeds or not earlier.last_run:
        for number, other in all_series(connection).items():
            if number != run.series and (keys := keys_of_removed_seeds(other, context.scope, run.templates)):
                removed_seeds[number] = keys
                update_series(connection, number, other)
    if not is_partial:
        OtherSeries(connection, run.series, info, context.scope, lost).find_lost(removed_seeds)
    gone.note_lost_records(
        connection, context.origin, info, lost, context.edits.affect_links or bool(removed_seeds)
    )
    return lost


def _judge_and_apply(
    connection: Connection, committer: Committer, prepared: PreparedCrawl, lost: Lost
) -> Judgement:
    run, context = committer.run, committer.context
    missing = record_pages.missing_rows(connection, run.id)
    elsewhere = record_pages.given_elsewhere(connection, {row.record for row in missing})
    unread = list(_unread_pages(connection, committer))
    due_sites = prepared.seeds.due_sites(run.plan)
    seeds = {
        (name, site): count
        for site, count in visits.seeds_by_site(connection, run.series).items()
        if site in due_sites or (run.plan.has_given_seeds and site not in prepared.seeds.own_sites)
        for name in context.scope.sites.get(site, ())
    }
    observed = observe(
        connection, run, (row for row in missing if row.record not in elsewhere), unread, seeds
    )
    for name in run.templates:  # one that saw nothing still gets a verdict, unless its seeds were not due
        if run.counts["pages_of"][name] or (run.plan.site is None and not run.plan.not_due):
            observed.setdefault(name, {})
    not_due = prepared.seeds.not_due_by_site(run.plan)
    dead_links = dead_link_alarms(connection, run, context.scope)
    judge = Judge(
        connection, run, context.origin, prepared.seeds.own_sites, not_due, context.edits.fields, dead_links
    )
    judgement = judge.judge(context.scope.by_name, observed)
    release_held(connection, context.origin, judgement.released)
    moved = [row for row in missing if row.record in elsewhere and row.is_confirmed]
    saved, released = Saved(), len(judgement.released)
    saved.counts.update({HELD: -released, "changed": released})
    saved.counts["gone"] = record_pages.remove(connection, context.origin, moved + judgement.gone)
    saved.counts["missing"] = len(
        {row.record for row in missing} - elsewhere - {row.record for row in judgement.gone}
    )
    saved.counts["missing"] -= run.counts["records"]["missing"]  # as counted before a retry
    committer.count(saved)
    gone.forget_lost_pages(connection, context.origin, lost, judgement.held_sites)
    judge.save()
    failed_seeds = {page.url for _, page in unread if page.is_seed}
    note_pass(prepared.seeds, connection, run, judgement.failed_sites, failed_seeds)
    return judgement


def _unread_pages(connection: Connection, committer: Committer) -> Iterator[tuple[str, Unread]]:
    """Each page that could not be read, once for each template that it matters to."""
    run, scope = committer.run, committer.context.scope
    rows = visits.failed_in(connection, run.series, run.id)
    given = record_pages.on_pages(connection, (row.key for row in rows))
    for row in rows:
        visit, own = decode_visit(row.visit), given.get(row.key, ())
        is_read_in_part = bool(visit.last_good and visit.error_count and visit.records)
        is_seed = row.is_seed and not is_read_in_part
        reason = STEP_FAILED if is_read_in_part and row.failure == LOST_CONTENT else str(row.failure)
        if is_believed(row, visit) and not is_seed:
            continue
        url = visit.requested_url or visit.url
        counts = {template.name: 1 for template in scope.matching(visit.url)}
        for name in {each.template for each in own}:
            ids = {each.id for each in own if each.template == name}
            affected = max(len(ids - set(visit.records)), visit.error_count) if is_read_in_part else len(ids)
            counts[name] = min(affected, len(ids))
        for target in visit.known_links.targets().values() if not own else ():  # a list page
            for template in scope.matching(target) if site_of(target) == row.site else ():
                counts[template.name] = counts.get(template.name, 0) + 1
        owners = {template.name for template in scope.owners(url)}
        for name in counts.keys() | (owners if row.is_seed or not counts else ()):
            yield name, Unread(url, reason, is_seed and name in owners, counts.get(name, 0))
