"""JSON models and lookup tables."""

import json
from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import Connection, Table, delete, select

from webjig.errors import TemplateError
from webjig.language.parsing.files import parse_json
from webjig.language.records.models import Catalog, ModelType
from webjig.store.database import Database, insert
from webjig.store.definitions.templates import body_text
from webjig.store.schema import tables


class _Lookups(Mapping[str, Mapping[str, str]]):
    """Reads a table only when a template names it."""

    def __init__(self, database: Database, names: list[str]) -> None:
        self._database, self._names = database, names
        self._read: dict[str, dict[str, str]] = {}

    def __getitem__(self, name: str) -> Mapping[str, str]:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._read:
            lookups = tables.lookups.c
            query = select(lookups.key, lookups.value).where(lookups.name == name).order_by(lookups.key)
            with self._database.read() as connection:
                self._read[name] = {str(row[0]): str(row[1]) for row in connection.execute(query)}
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def read_catalog(database: Database) -> Catalog:
    with database.read() as connection:
        catalog = Catalog(
            lookups=_Lookups(database, list(connection.scalars(select(tables.lookups.c.name).distinct())))
        )
        for name, body in connection.execute(select(tables.models)):
            try:
                data = parse_json(body_text(body))
                catalog.json_models[name] = ModelType.from_json(
                    data | {"name": name} if isinstance(data, dict) else data
                )
            except TemplateError as error:
                catalog.broken_models[name] = str(error)
    return catalog


def _put(connection: Connection, table: Table, key: str, body: object) -> None:
    key_column, body_column = table.c.keys()
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, indent=2)
    statement = insert(connection, table).values({key_column: key, body_column: text})
    connection.execute(statement.on_conflict_do_update(index_elements=[key_column], set_={body_column: text}))


def save_model(connection: Connection, name: str, data: object) -> None:
    """`data` is an object, or its JSON text."""
    _put(connection, tables.models, name, data)


def model_text(connection: Connection, name: str) -> str | None:
    body = connection.scalar(select(tables.models.c.body).where(tables.models.c.name == name))
    return None if body is None else body_text(body)


def save_model_types(connection: Connection, models: Iterable[ModelType]) -> None:
    for model in models:
        _put(
            connection,
            tables.model_types,
            model.name,
            {name: str(kind) for name, kind in model.fields.items()},
        )


def remove_named(connection: Connection, table: Table, name: str) -> bool:
    return bool(connection.execute(delete(table).where(table.c.name == name)).rowcount)


def save_lookup(connection: Connection, name: str, values: Mapping[str, str]) -> None:
    remove_named(connection, tables.lookups, name)
    rows = [{"name": name, "key": key, "value": value} for key, value in values.items()]
    connection.execute(tables.lookups.insert(), rows)
