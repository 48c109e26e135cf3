"""Stored templates and their revisions."""

import builtins
from dataclasses import dataclass
from typing import Any

from webjig.crawl.selection import compile_stored, select_templates, sets_of
from webjig.errors import TemplateError
from webjig.language.lint import warnings_of
from webjig.language.template import Template
from webjig.manager.sources import Source, compile_all
from webjig.store import templates
from webjig.store.catalog import read_catalog
from webjig.store.database import Database
from webjig.store.templates import Revision


@dataclass(frozen=True)
class Added:
    name: str
    revision: int
    is_new: bool  # False if that revision was there already
    warnings: list[str]


@dataclass(frozen=True)
class Listed:
    name: str
    revision: int
    sets: list[str]
    fetch: str | None
    url_pattern: str | None
    error: str | None  # what is wrong with it, as can happen to one stored by SQL


class Templates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, *sources: Source) -> builtins.list[Added]:
        """Checks and stores templates: files, folders, JSON text or objects. If one is wrong, none is stored."""
        return self._save(compile_all(sources, read_catalog(self._database)))

    def _save(self, compiled: builtins.list[Template]) -> builtins.list[Added]:
        added = []
        with self._database.write() as connection:
            for template in compiled:
                revision, is_new = templates.save(connection, template.name, template.body)
                added.append(Added(template.name, revision.revision, is_new, warnings_of(template)))
        return added

    def list(self) -> builtins.list[Listed]:
        catalog = read_catalog(self._database)
        with self._database.read() as connection:
            present = [
                (stored, sets_of(connection, stored) or [])
                for stored in templates.present(connection).values()
            ]
        listed = []
        for stored, sets in present:
            try:
                keys = compile_stored(stored, catalog).keys
                listed.append(Listed(stored.name, stored.revision, sets, keys.fetch, keys.url_pattern, None))
            except TemplateError as error:
                listed.append(Listed(stored.name, stored.revision, sets, None, None, str(error)))
        return listed

    def get(self, name: str, revision: int | None = None) -> Revision:
        """The present revision, or that one. Its `body` is the text, and `data()` gives it as an object."""
        with self._database.read() as connection:
            if revision is not None:
                return templates.revision_of(connection, name, revision)
            if present := templates.present(connection).get(name):
                return present
            raise templates.unknown_template(connection, name)

    def history(self, name: str) -> builtins.list[Revision]:
        """Every revision, oldest first, of a removed template too."""
        with self._database.read() as connection:
            return templates.history(connection, name)

    def rollback(self, name: str, revision: int) -> Added:
        """Stores that revision again as the newest. It also brings back a removed template."""
        return self._save([compile_stored(self.get(name, revision), read_catalog(self._database))])[0]

    def remove(self, *names: str) -> None:
        """Their revisions and records stay."""
        with self._database.write() as connection:
            for name in names:
                templates.remove(connection, name)

    def export(self, *names: str) -> builtins.list[Any]:
        """The templates of those names and sets, or all, as objects that `add` takes."""
        with self._database.read() as connection:
            chosen = select_templates(connection, names) if names else templates.present(connection).values()
        exported = []
        for stored in chosen:
            try:
                exported.append(stored.data())
            except TemplateError as error:
                raise error.within(f"template {stored.name}") from None
        return exported
