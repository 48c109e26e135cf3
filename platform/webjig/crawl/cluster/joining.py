"""Finding the run that `webjig worker` is to join."""

from dataclasses import replace

from webjig.crawl.run.frontiers import is_shared
from webjig.crawl.run.selection import is_selected, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.errors import UsageError
from webjig.store import nodes, runs
from webjig.store.database import Database


def latest_runs(database: Database, spec: CrawlSpec) -> list[runs.Run]:
    """The latest run of each crawl that the order names. Those that nodes are at work on come first."""
    with database.read() as connection:
        chosen = (
            [revision.name for revision in select_templates(connection, spec.names)] if spec.names else []
        )
        latest = {run.crawl: run for run in reversed(runs.all_runs(connection))}.values()
        found = [
            run
            for run in latest
            if (not spec.names or is_selected(run, spec.names, chosen))
            and (not spec.params or spec.params == run.plan["params"])
            and not (run.state == runs.UNFINISHED and runs.control_of(connection, run.crawl) == "stop")
        ]
        return sorted(found, key=lambda run: (not nodes.any_at_work(connection, run.id), -run.id))


def joinable(database: Database, found: list[runs.Run]) -> runs.Run | None:
    unfinished = [run for run in found if run.state == runs.UNFINISHED]
    shared = next((run for run in unfinished if is_shared(database, run)), None)
    if unfinished and not shared:
        raise UsageError(
            f"run {unfinished[0].id} can't be joined: that needs a database in PostgreSQL,"
            " or a crawl with --frontier redis://HOST"
        )
    return shared


def spec_for(run: runs.Run, spec: CrawlSpec) -> CrawlSpec:
    """The crawl's own settings hold, but for those that this node was given."""
    settings = spec.settings.over(run.plan["settings"])
    return replace(spec, names=tuple(run.templates), settings=settings, params=run.plan["params"])
