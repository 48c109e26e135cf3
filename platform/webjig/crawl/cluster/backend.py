"""The back ends that several nodes use: PostgreSQL, Redis, and links routed through a broker.

Each is imported when a run needs it.
"""

from contextlib import closing, suppress

from webjig.crawl.commit.committer import Committer
from webjig.crawl.run.backend import Backend, settings_to_resume
from webjig.crawl.settings import Settings
from webjig.errors import WebjigError
from webjig.store.crawls import runs
from webjig.store.database import Database


class ClusterBackend(Backend):
    def is_shared(self, database: Database, run: runs.Run) -> bool:
        return run.plan.frontier == "redis" or (
            run.plan.frontier == "sql" and run.plan.is_joinable and not database.is_sqlite
        )

    def committer_class(self, database: Database, run: runs.Run) -> type[Committer]:
        if self.is_shared(database, run):
            from webjig.crawl.cluster.shared import SharedCommitter

            return SharedCommitter
        if run.plan.frontier == "routed":
            from webjig.crawl.cluster.routed import RoutedCommitter

            return RoutedCommitter
        return super().committer_class(database, run)

    def check(self, settings: Settings) -> None:
        if settings.frontier_kind == "redis":
            from webjig.frontier.redis import RedisFrontier

            RedisFrontier(settings.frontier, "check").close()
        elif settings.frontier_kind == "routed":
            from webjig.sinks.broker import Broker

            Broker(settings.frontier).connect().close()

    def forget(self, run: runs.Run, settings: Settings) -> None:
        if run.plan.frontier == "redis":
            with suppress(WebjigError):
                from webjig.frontier.redis import RedisFrontier

                with closing(
                    RedisFrontier(settings_to_resume(run, settings).frontier, run.plan.token)
                ) as frontier:
                    frontier.delete()
