"""Where a run's frontier is, and which ledger goes with that."""

from contextlib import closing, suppress

from webjig.crawl.commit.committer import Committer
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, WebjigError
from webjig.store import runs
from webjig.store.database import Database


def is_shared(database: Database, run: runs.Run) -> bool:
    """Whether other nodes can join it."""
    return run.plan["frontier"] == "redis" or (run.plan["frontier"] == "sql" and not database.is_sqlite)


def committer_for(database: Database, run: runs.Run) -> type[Committer]:
    if is_shared(database, run):
        from webjig.crawl.cluster.shared import SharedCommitter

        return SharedCommitter
    if run.plan["frontier"] == "routed":
        from webjig.crawl.cluster.routed import RoutedCommitter

        return RoutedCommitter
    return Committer


def settings_for(run: runs.Run, settings: Settings) -> Settings:
    """With the frontier that an unfinished run is in."""
    kind, url = run.plan["frontier"], run.plan["frontier_url"]
    if kind == settings.frontier_kind:
        return settings
    if run.plan.get("was_closed"):  # it has moved from Redis to the database
        return settings.model_copy(update={"frontier": kind})
    if kind == "redis" and "frontier" not in settings.model_fields_set and "***" not in url:
        return settings.model_copy(update={"frontier": url})
    raise UsageError(
        f"run {run.id} is unfinished and needs --frontier {url}; `crawl --fresh` begins a new one"
    )


def check_frontier(settings: Settings) -> None:
    """So that a mistyped URL begins no run."""
    if settings.frontier_kind == "redis":
        from webjig.frontier.redis import RedisFrontier

        RedisFrontier(settings.frontier, "check").close()
    elif settings.frontier_kind == "routed":
        from webjig.sinks.broker import Broker

        Broker(settings.frontier).connect().close()


def forget_frontier(run: runs.Run, settings: Settings) -> None:
    """Frees what a run that will not be resumed has in Redis, if that can be reached."""
    if run.plan["frontier"] == "redis":
        with suppress(WebjigError):
            from webjig.frontier.redis import RedisFrontier

            with closing(RedisFrontier(settings_for(run, settings).frontier, run.plan["token"])) as frontier:
                frontier.delete()
