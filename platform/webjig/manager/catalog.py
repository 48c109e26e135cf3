"""Models and lookup tables."""

import builtins
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from webjig.errors import ConflictError, TemplateError, UsageError, suggestion
from webjig.language.parsing.json_comments import with_comments_of
from webjig.language.parsing.lookup_files import read_pairs
from webjig.language.records.models import MODELS, ModelType
from webjig.manager.editing.carry_over import latest_bodies
from webjig.manager.sources import Source, objects_in, parse_object
from webjig.store.database import Database, lock_until_commit
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import model_text, read_catalog, remove_named, save_lookup, save_model
from webjig.store.schema import tables


@dataclass(frozen=True)
class ModelSource:
    name: str
    text: str  # as it was written
    is_stored: bool  # False for a class: a stock model or a plug-in's
    used_by: list[str]  # templates


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, *sources: Source) -> builtins.list[str]:
        """Checks and stores JSON models, and gives their names. One takes the place of any of its name."""
        checked = {}
        for place, data in (found for source in sources for found in objects_in(source)):
            try:
                checked[ModelType.from_json(data).name] = data
            except TemplateError as error:
                raise error.within(place) if place else error from None
        with self._database.write() as connection:
            for name, data in checked.items():
                save_model(connection, name, data)
        return builtins.list(checked)

    def save(self, text: str, over: str | None = None) -> ModelSource:
        """Stores one model's JSON text, with its comments, as an editor does.

        `over` is the text that `get` gave, or None if the name is to be new; any other raises ConflictError.
        """
        name = ModelType.from_json(parse_object(text)).name
        defined = self._class_text(name)
        with self._database.write() as connection:
            lock_until_commit(connection, "the models")
            present = model_text(connection, name) or defined
            if present not in (None, over, text):
                cause = "exists already" if over is None else "has been changed meanwhile"
                raise ConflictError(f"the model {name} {cause}")
            save_model(connection, name, text)
        return self.get(name)

    def get(self, name: str) -> ModelSource:
        with self._database.read() as connection:
            stored, present = model_text(connection, name), templates.names(connection)
            bodies = latest_bodies(connection)
        if (text := stored or self._class_text(name)) is None:
            known = [model["name"] for model in self.list()]
            raise UsageError(f"there is no model {name!r}{suggestion(name, known)}")
        users = [own for own, body in bodies.items() if own in present and body.get("model") == name]
        return ModelSource(name, text, stored is not None, users)

    def _class_text(self, name: str) -> str | None:
        model = MODELS.all().get(name)
        return with_comments_of("", model.to_json()) if model else None

    def list(self) -> builtins.list[dict[str, Any]]:
        """Every model as JSON, classes too. One that SQL has broken has only `name` and `error`."""
        catalog = read_catalog(self._database)
        models = {name: model.to_json() for name, model in catalog.models.items()}
        models |= {name: {"name": name, "error": error} for name, error in catalog.broken_models.items()}
        return [models[name] for name in sorted(models)]

    def remove(self, name: str) -> None:
        with self._database.write() as connection:
            if not remove_named(connection, tables.models, name):
                raise UsageError(f"there is no model {name!r} in the database")


def check_lookup(name: str, pairs: Mapping[str, str]) -> None:
    if not pairs or any("\0" in text for pair in pairs.items() for text in pair):
        raise UsageError(f"the lookup table {name} must have rows, and no NUL character")


class Lookups:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, values: str | os.PathLike[str] | Mapping[Any, Any]) -> int:
        """Stores a table, in place of any of that name, from a mapping or a file. Gives its number of rows."""
        pairs = (
            {str(k): str(v) for k, v in values.items()} if isinstance(values, Mapping) else read_pairs(values)
        )
        check_lookup(name, pairs)
        with self._database.write() as connection:
            save_lookup(connection, name, pairs)
        return len(pairs)

    def list(self) -> builtins.list[str]:
        return sorted(read_catalog(self._database).lookups)

    def get(self, name: str) -> dict[str, str]:
        lookups = read_catalog(self._database).lookups
        if name not in lookups:
            raise UsageError(f"there is no lookup table {name!r}{suggestion(name, lookups)}")
        return dict(lookups[name])

    def remove(self, name: str) -> None:
        self.get(name)
        with self._database.write() as connection:
            remove_named(connection, tables.lookups, name)
