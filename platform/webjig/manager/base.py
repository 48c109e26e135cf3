"""The settings, the database and the parts of a ScraperManager."""

import os
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from webjig.crawl.settings import Settings
from webjig.language.plugins.registry import load_plugins
from webjig.language.runtime.secrets import use_folder
from webjig.manager.editing.resolver import TemplateResolver
from webjig.manager.service.secrets import Secrets, secrets_folder
from webjig.sinks.network import use_network

if TYPE_CHECKING:
    from webjig.manager.catalog import Lookups, Models
    from webjig.manager.health import Health
    from webjig.manager.records import Records
    from webjig.manager.runs import Runs
    from webjig.manager.service.notifications import Notifications
    from webjig.manager.service.schedules import Schedules
    from webjig.manager.sinks import Sinks
    from webjig.manager.templates import Templates
    from webjig.store.database import Database


class ManagerBase:
    """Each part is imported when it is first used, since most commands need few of them."""

    def __init__(
        self, db: str | os.PathLike[str] | None = None, *, connect: bool = True, **settings: Any
    ) -> None:
        self._given = {"db": db, **settings}
        self._settings = Settings.load(self._given)
        self._opened: Database | None = None
        self._opening = threading.Lock()
        self._resolver = TemplateResolver(
            self._settings.db, self._database, lambda name: self.templates.get(name)
        )
        load_plugins(self._settings.plugins)
        use_network(self._settings.network)
        self.secrets = Secrets(secrets_folder(self._settings))
        use_folder(self.secrets.folder)
        if connect:
            self._database()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _database(self) -> "Database":
        from webjig.store.database import Database

        with self._opening:
            self._opened = self._opened or Database(self._settings.db)
        return self._opened

    @cached_property
    def templates(self) -> "Templates":
        from webjig.manager.templates import Templates

        return Templates(self._database())

    @cached_property
    def models(self) -> "Models":
        from webjig.manager.catalog import Models

        return Models(self._database())

    @cached_property
    def lookups(self) -> "Lookups":
        from webjig.manager.catalog import Lookups

        return Lookups(self._database())

    @cached_property
    def runs(self) -> "Runs":
        from webjig.manager.runs import Runs

        return Runs(self._database())

    @cached_property
    def records(self) -> "Records":
        from webjig.manager.records import Records

        return Records(self._database(), self._settings.stem)

    @cached_property
    def health(self) -> "Health":
        from webjig.manager.health import Health

        return Health(self._database())

    @cached_property
    def sinks(self) -> "Sinks":
        from webjig.manager.sinks import Sinks

        return Sinks(self._database())

    @cached_property
    def notifications(self) -> "Notifications":
        from webjig.manager.service.notifications import Notifications

        return Notifications(self._database())

    @cached_property
    def schedules(self) -> "Schedules":
        from webjig.manager.service.schedules import Schedules

        return Schedules(self._database(), self._given)

    @property
    def settings(self) -> Settings:
        """The settings in force, as attributes."""
        return self._settings
