"""Where a run's frontier is kept. This back end has it on one machine; `cluster` extends it."""

from webjig.crawl.commit.committer import Committer
from webjig.crawl.settings import Settings
from webjig.errors import UsageError
from webjig.store.crawls import runs
from webjig.store.database import Database

WORKERS_LOCK = "workers"  # each `webjig worker` shares it, so that a watching crawl knows of them


class Backend:
    def is_shared(self, database: Database, run: runs.Run) -> bool:
        """Whether other nodes can join the run."""
        return False

    def committer_class(self, database: Database, run: runs.Run) -> type[Committer]:
        return Committer

    def check(self, settings: Settings) -> None:
        """Raises if the frontier can't be reached, so that a mistyped URL begins no run."""

    def forget(self, run: runs.Run, settings: Settings) -> None:
        """Frees what a run that will not be resumed has outside the database."""


def settings_to_resume(run: runs.Run, settings: Settings) -> Settings:
    """The settings, with the frontier that an unfinished run is in."""
    kind, url = run.plan.frontier, run.plan.frontier_url
    if kind == settings.frontier_kind:
        return settings
    if run.plan.was_finalized:  # it has moved from Redis to the database
        return settings.model_copy(update={"frontier": kind})
    if kind == "redis" and "frontier" not in settings.model_fields_set and "***" not in url:
        return settings.model_copy(update={"frontier": url})
    raise UsageError(
        f"run {run.id} is unfinished and needs --frontier {url}; `crawl --fresh` begins a new one"
    )
