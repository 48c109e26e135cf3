"""Pages that are kept with a template, and what it gave on them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, select

from webjig.language.runtime.request import url_key
from webjig.store.schema.authoring_tables import samples


@dataclass(frozen=True)
class Sample:
    url: str
    params: dict[str, str]
    records: list[dict[str, Any]]  # their fields
    follows: list[str]
    problems: list[str]
    pages: bytes  # WARC


def samples_of(connection: Connection, template: str) -> list[Sample]:
    rows = connection.execute(select(samples).where(samples.c.template == template).order_by(samples.c.url))
    return [Sample(row.url, pages=row.pages, **json.loads(row.expected)) for row in rows]


def save_samples(connection: Connection, template: str, kept: Iterable[Sample]) -> None:
    """Each takes the place of any of its URL."""
    for sample in kept:
        expected = {name: getattr(sample, name) for name in ("params", "records", "follows", "problems")}
        forget_samples(connection, template, sample.url)
        row = {"template": template, "key": url_key(sample.url), "url": sample.url, "pages": sample.pages}
        connection.execute(samples.insert().values(expected=json.dumps(expected), **row))


def forget_samples(connection: Connection, template: str, url: str | None) -> int:
    which = [samples.c.template == template, *([samples.c.key == url_key(url)] if url else [])]
    return connection.execute(delete(samples).where(*which)).rowcount
