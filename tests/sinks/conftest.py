import itertools
import json
from collections.abc import Callable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import pytest
from sqlalchemy import create_engine, text

from support.services import Certificate
from webjig.language.runtime.output import Record
from webjig.manager.records import Records
from webjig.manager.sinks import Sinks
from webjig.sinks import delivery
from webjig.store.database import Database
from webjig.store.results import record_pages
from webjig.store.results.change_log import Origin
from webjig.store.results.records import Saving, save_records
from webjig.store.schema.tables import model_types


class Store:
    """A database that a test fills as a crawl would."""

    def __init__(self, location: str | Path) -> None:
        self.location, self._runs = str(location), itertools.count(1)
        self.database = Database(location)
        self.sinks = Sinks(self.database)
        self.records = Records(self.database)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *error: object) -> None:
        self.database.close()

    def save(self, by_id: dict[str, dict[str, Any]], finished: bool = False, **options: Any) -> None:
        """One pass that finds these records. If it is `finished`, its template's other records are gone."""
        with self.database.write() as connection:
            origin = self.save_in(connection, by_id, **options)
            if finished:
                rows = record_pages.rows_of_template(connection, options.get("template", "shop"))
                record_pages.remove(connection, origin, [row for row in rows if row.id not in by_id], "site")

    def save_in(
        self,
        connection: Any,
        by_id: dict[str, dict[str, Any]],
        template: str = "shop",
        model: str | None = None,
        at: str = "2024-03-05T06:30:00Z",
    ) -> Origin:
        origin = Origin(next(self._runs))
        records = []
        for key, fields in by_id.items():
            written, url = json.dumps(fields), f"http://shop.example/{key}"
            digest = sha256(written.encode()).digest()
            records.append(
                Record(key, written, digest, len(fields), model, template, 1, url, at, key.encode())
            )
        save_records(connection, records, Saving(origin, holds=False))
        record_pages.note_given(connection, origin.run, [(r.page, template, "", r.id) for r in records])
        return origin

    def save_many(self, count: int, **fields: Any) -> set[str]:
        by_id = {f"r{number}": {"n": number, **fields} for number in range(count)}
        self.save(by_id)
        return set(by_id)

    def add_model(self, name: str, **types: str) -> None:
        with self.database.write() as connection:
            connection.execute(model_types.insert().values(model=name, types=json.dumps(types)))

    def deliver(self, url: str, **options: Any) -> delivery.SinkReport:
        delivery.register(self.database, url)
        [report] = self.sinks.deliver(url, **options)
        return report

    def found(self, query: str, **options: Any) -> list[str]:
        ids = [hit["_id"] for hit in self.records.search(query, limit=100, **options)]
        return ids if "sort" in options else sorted(ids)


@pytest.fixture(scope="session")
def open_store() -> type[Store]:
    return Store


@pytest.fixture
def store(tmp_path: Path) -> Iterator[Store]:
    with Store(tmp_path / "webjig.db") as opened:
        yield opened


@pytest.fixture
def each_store(database_url: str) -> Iterator[Store]:
    """On SQLite, then on PostgreSQL."""
    with Store(database_url) as opened:
        yield opened


@pytest.fixture
def sql(database_url: str) -> Iterator[Callable[[str], list[tuple[Any, ...]]]]:
    """Runs a statement in the database at `database_url`, and gives its rows."""
    engine = create_engine(database_url)

    def run(statement: str) -> list[tuple[Any, ...]]:
        with engine.begin() as connection:
            result = connection.execute(text(statement))
            return list(map(tuple, result)) if result.returns_rows else []

    yield run
    engine.dispose()


@pytest.fixture
def database_url(database_url: str) -> str:
    """Not the file of `store`, which is thus free to fill it."""
    return database_url.replace("webjig.db", "other.db")


@pytest.fixture
def impatient(monkeypatch: pytest.MonkeyPatch) -> None:
    """A failing sink is given up at its first failure."""
    monkeypatch.setattr(delivery, "OUTAGE_SECONDS", 0)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory: pytest.TempPathFactory) -> Certificate:
    return Certificate.make(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def awkward() -> dict[str, dict[str, Any]]:
    """Records that careless clients damage."""
    return {
        "whole": {"price": 10, "zip": "01234", "flag": True, "tags": ["a"], "day": "2024-03-05T06:30:00Z"},
        "fraction": {"price": 10.5, "zip": "yes", "flag": "yes", "tags": "lone", "day": "some day"},
        "large": {"price": 2**31, "long": 2**62 + 1, "huge": 10**30, "essay": "word " * 12000 + "x" * 40000},
        "worded": {"price": "on request", "zip": ["1", "2"], "day": "2024-13-45T00:00:00Z"},
        "nested": {
            "spec": {"set": "hidden"},
            "offers": [{"shop": "acme"}, {"inc": 2}],
            "mixed": [1, "a", [2]],
        },
        "names": {
            "id": 7,
            "价格": 5,
            "重量": 6,
            "score": 1,
            "a b": "c",
            "_text_": "t",
            "_version_": 9,
            "": "e",
        },
        "suffixes": {"count_i": "many", "ignored_x": "kept", "list-price": 3, 'q"\0': 1, "_root_": "r"},
        "control": {"text": "a\0b\x01c\x1b\n\u2028 😀 \\u0000 \uffff", "empty": "", "none": None, "no": []},
    }


@pytest.fixture
def core(solr):
    return solr.new_core()
