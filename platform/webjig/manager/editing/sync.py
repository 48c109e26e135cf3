"""What `template sync` has to store and remove so that the database matches a folder."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from webjig.crawl.changes.gone import retire_removed_templates
from webjig.crawl.run.selection import compile_stored
from webjig.errors import TemplateError, UsageError
from webjig.language.records.models import Catalog, ModelType
from webjig.manager.editing.sync_folder import FolderContents
from webjig.manager.sources import compile_objects
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog, remove_named, save_lookup, save_model
from webjig.store.definitions.synced import (
    LOOKUP,
    MODEL,
    TEMPLATE,
    Item,
    forget_synced,
    note_synced,
    read_synced,
)
from webjig.store.schema import tables

ADDED, CHANGED, UNCHANGED, REMOVED = "added", "changed", "unchanged", "removed"


@dataclass(frozen=True)
class SyncedItem:
    kind: str  # "template", "model" or "lookup"
    name: str
    action: str  # "added", "changed", "unchanged" or "removed"


@dataclass(frozen=True)
class SyncReport:
    items: list[SyncedItem]
    warnings: list[str]


class SyncPlan:
    """Checks everything, and stores nothing until `apply`. `origin` names the folder."""

    def __init__(self, database: Database, contents: FolderContents, origin: str) -> None:
        self._contents, self._origin, self.warnings = contents, origin, list(contents.warnings)
        self._old = read_catalog(database)
        with database.read() as connection:
            self._stored, self._synced = templates.present(connection), read_synced(connection)
        names = {
            MODEL: [*contents.models],
            LOOKUP: [*contents.lookups],
            TEMPLATE: [str(data.get("name")) for _, data in contents.templates],
        }
        self._wanted = {(kind, name) for kind, own in names.items() for name in own}
        self._dropped = self._dropped_items()
        if not self._wanted and not self._dropped:
            raise UsageError(f"the folder {origin} has no template, model or lookup table")
        catalog = self._new_catalog()
        self.samples: dict[str, Any] = {}
        self.compiled = compile_objects(contents.templates, catalog, self.samples)
        self._check_other_templates(catalog)
        self.items = self._items()

    def _dropped_items(self) -> set[Item]:
        """What an earlier sync took from this folder, or from one that has since been moved here."""
        related = {self._synced[item] for item in self._wanted & self._synced.keys()}
        own = {self._origin} | {each for each in related if os.path.isabs(each) and not os.path.exists(each)}
        absent = {item: folder for item, folder in self._synced.items() if item not in self._wanted}
        self.warnings += [
            f"the {kind} {name} stays, since it was synced from {folder}"
            for (kind, name), folder in sorted(absent.items())
            if folder in related - own and self._is_stored(kind, name)
        ]
        return {item for item, folder in absent.items() if folder in own}

    def _is_stored(self, kind: str, name: str) -> bool:
        models = self._old.json_models.keys() | self._old.broken_models
        return name in (
            self._stored if kind == TEMPLATE else models if kind == MODEL else [*self._old.lookups]
        )

    def _new_catalog(self) -> Catalog:
        old, leaving = self._old, self._dropped | self._wanted
        return Catalog(
            {name: model for name, model in old.json_models.items() if (MODEL, name) not in leaving}
            | {name: ModelType.from_json(data) for name, data in self._contents.models.items()},
            {name: fault for name, fault in old.broken_models.items() if (MODEL, name) not in leaving},
            {name: old.lookups[name] for name in old.lookups if (LOOKUP, name) not in leaving}
            | self._contents.lookups,
        )

    def _check_other_templates(self, catalog: Catalog) -> None:
        """One that is not in the folder may use a model or a lookup table that is."""
        faults, leaving = [], self._wanted | self._dropped
        for stored in (each for each in self._stored.values() if (TEMPLATE, each.name) not in leaving):
            try:
                compile_stored(stored, catalog)
            except TemplateError as error:
                with suppress(TemplateError):  # it was broken already
                    compile_stored(stored, self._old)
                    faults.append(f"a template that is not in the folder would break: {error}")
        if faults:
            raise TemplateError("\n".join(faults))

    def _items(self) -> list[SyncedItem]:
        old, is_same = self._old, dict[Item, bool]()
        for name, data in self._contents.models.items():
            stored = old.json_models.get(name)
            is_same[MODEL, name] = (
                stored is not None and stored.to_json() == ModelType.from_json(data).to_json()
            )
        for name, pairs in self._contents.lookups.items():
            is_same[LOOKUP, name] = old.lookups.get(name) == pairs
        for template in self.compiled:
            is_same[TEMPLATE, template.name] = False
            with suppress(KeyError, TemplateError):
                body = self._stored[template.name].data()
                is_same[TEMPLATE, template.name] = json.dumps(body) == json.dumps(template.body)
        return [
            SyncedItem(*item, UNCHANGED if same else CHANGED if self._is_stored(*item) else ADDED)
            for item, same in is_same.items()
        ] + [SyncedItem(*item, REMOVED) for item in sorted(self._dropped) if self._is_stored(*item)]

    def apply(self, connection: Connection) -> None:
        """All but storing the templates."""
        table_of = {TEMPLATE: tables.templates, MODEL: tables.models, LOOKUP: tables.lookups}
        for item in (item for item in self.items if item.action != UNCHANGED):
            if item.action == REMOVED:
                remove_named(connection, table_of[item.kind], item.name)
            elif item.kind == MODEL:
                save_model(connection, item.name, self._contents.models[item.name])
            elif item.kind == LOOKUP:
                save_lookup(connection, item.name, self._contents.lookups[item.name])
        forget_synced(connection, self._dropped)
        note_synced(connection, self._origin, self._wanted)
        retire_removed_templates(connection)
