"""Ending a run that has no page left."""

import time
from collections.abc import Sequence

from sqlalchemy import or_, select

from webjig.crawl.commit.admission import uncarried
from webjig.crawl.commit.committer import Committer
from webjig.crawl.run.seeds import NOT_DUE
from webjig.crawl.settings import Settings
from webjig.frontier.contract import CUT, FAILED
from webjig.language.template.compiled import Template
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.verdict import judge, last_sound
from webjig.monitor.health.webhook import call_webhook
from webjig.store import runs, tables
from webjig.store.database import Connection
from webjig.store.problems import save_problems
from webjig.store.records import keep_sightings, settle_clashes

_GONE = (404, 410)


def finalize_run(committer: Committer, templates: Sequence[Template], settings: Settings) -> None:
    run, alarms = committer.run, list[Alarm]()
    with committer.transaction() as connection:
        committer.before_finalize()
        tally = committer.frontier.tally
        run.state, run.ended_at = runs.FINISHED if committer.has_fetched else runs.FAILED, time.time()
        if run.state == runs.FINISHED:
            _keep_what_was_out_of_sight(connection, run)
            committer.count(settle_clashes(connection, run.id))
            alarms, released = judge(connection, run, templates)
            committer.count(released)
        if tally[CUT] and not run.plan.was_finalized:
            lost = [
                p for entry in committer.frontier.entries(CUT) for p in uncarried(entry, "beyond max_depth")
            ]
            save_problems(connection, run.id, lost)
        run.plan.was_finalized = True  # `retry` opens it again
        runs.forget_cookies(connection, run.id)
        runs.change_run(connection, run.id, state=run.state, ended_at=run.ended_at, plan=run.plan)
        old_runs = runs.runs_to_prune(connection, run.crawl, settings.keep_runs)
        # Health and repair compare with what those saw.
        sound = {
            each.run
            for name in run.templates
            if (each := last_sound(connection, run.crawl, name, run.id + 1))
        }
    if alarms and settings.webhook:
        call_webhook(settings.webhook, alarms)
    for old in set(old_runs) - sound:
        with committer.database.write() as connection:
            runs.delete_run(connection, old)


def _keep_what_was_out_of_sight(connection: Connection, run: runs.Run) -> None:
    """A record is not gone because its page failed for now, or because its seed was not due."""
    earlier = runs.all_runs(
        connection, tables.runs.c.crawl == run.crawl, tables.runs.c.state == runs.FINISHED
    )
    if not earlier:
        return
    pages = tables.pages.c
    own = select(pages.id).where(pages.run == run.id, pages.key == tables.records.c.page)
    if run.counts["pages"][FAILED]:
        failed = own.where(pages.state == FAILED, or_(pages.status.is_(None), pages.status.not_in(_GONE)))
        keep_sightings(connection, run.id, earlier[0].id, failed.exists())
    if run.plan.not_due:
        keep_sightings(
            connection, run.id, earlier[0].id, ~own.where(pages.reason.is_distinct_from(NOT_DUE)).exists()
        )
