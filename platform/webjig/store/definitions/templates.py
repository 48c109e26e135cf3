"""Templates and their revisions. Triggers write the revisions, so plain SQL is as good as this module."""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, select

from webjig.errors import ConflictError, UsageError, suggestion
from webjig.language.parsing.files import decode_text, parse_json
from webjig.language.parsing.json_comments import comments_in
from webjig.store.database import insert
from webjig.store.schema.tables import lookups, models, revisions, templates


@dataclass(frozen=True)
class Revision:
    """A template as it was stored once. Its body may be anything that SQL put there."""

    name: str
    revision: int
    body: str
    created_at: float

    def data(self) -> Any:
        """The body as JSON. The row's name stands in for a missing one."""
        data = parse_json(self.body)
        return {"name": self.name} | data if isinstance(data, dict) else data


def body_text(stored: Any) -> str:
    """SQLite keeps what readfile() gave as bytes, and a number as a number."""
    try:
        return decode_text(stored) if isinstance(stored, bytes) else str(stored)
    except UsageError as error:
        return f"({error})"


def _revisions(connection: Connection, *conditions: Any) -> list[Revision]:
    query = select(revisions).where(*conditions).order_by(revisions.c.name, revisions.c.revision)
    return [Revision(str(row[0]), row[1], body_text(row[2]), row[3]) for row in connection.execute(query)]


def latest_of_all(connection: Connection, *conditions: Any) -> list[Revision]:
    """The latest revision of each template, removed ones too."""
    other = revisions.alias()
    latest = select(func.max(other.c.revision)).where(other.c.name == revisions.c.name).scalar_subquery()
    return _revisions(connection, revisions.c.revision == latest, *conditions)


def present(connection: Connection) -> dict[str, Revision]:
    """The latest revision of each template that has not been removed."""
    return {
        each.name: each for each in latest_of_all(connection, revisions.c.name.in_(select(templates.c.name)))
    }


def names(connection: Connection) -> set[str]:
    return set(map(str, connection.scalars(select(templates.c.name))))


def catalog_version(connection: Connection) -> tuple[object, ...]:
    """Differs once a template or a model has been stored or removed."""
    counts = (
        connection.scalar(select(func.count()).select_from(table))
        for table in (revisions, templates, lookups)
    )
    return (*counts, *map(tuple, connection.execute(select(models).order_by(models.c.name))))


def history(connection: Connection, name: str) -> list[Revision]:
    """Every revision, oldest first. A removed template keeps them."""
    found = _revisions(connection, revisions.c.name == name)
    if not found:
        raise unknown_template(connection, name)
    return found


def revision_of(connection: Connection, name: str, number: int) -> Revision:
    found = history(connection, name)
    for revision in found:
        if revision.revision == number:
            return revision
    raise UsageError(f"{name} has no revision {number}; its revisions are 1 to {found[-1].revision}")


def unknown_template(connection: Connection, name: str) -> UsageError:
    return UsageError(f"there is no template {name!r}{suggestion(name, present(connection))}")


def save(
    connection: Connection, name: str, data: Any, over: int | None = None, text: str | None = None
) -> tuple[Revision, bool]:
    """The template's latest revision, and whether this made it. A change of layout alone makes none.

    `over` is the revision that it must have, or 0 if it must be new. `text` is the data as it was written,
    which is stored instead if it has comments.
    """
    body = text if text and comments_in(text) else json.dumps(data, ensure_ascii=False, indent=2)
    highest = select(func.max(revisions.c.revision)).where(revisions.c.name == name)
    latest = connection.scalar(highest) or 0  # before the row is looked for, as another may add it just after
    stored = connection.scalar(select(templates.c.body).where(templates.c.name == name).with_for_update())
    if stored is not None:
        latest = connection.scalar(highest) or 0
    try:
        is_same = stored is not None and json.dumps(parse_json(body_text(stored))) == json.dumps(data)
        is_same = is_same and (text is None or comments_in(text) == comments_in(body_text(stored)))
    except UsageError:
        is_same = False
    if not is_same:
        statement = insert(connection, templates).values(name=name, body=body)
        connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"body": body}))
    saved = history(connection, name)[-1]
    # The second test finds two that are both new, which no row's lock keeps apart.
    if (
        over is not None
        and not is_same
        and (over != (0 if stored is None else latest) or saved.revision > latest + 1)
    ):
        now = "has been removed" if stored is None and over else f"is at revision {saved.revision - 1}"
        raise ConflictError(
            f"{name} {now}, and this was " + (f"made from revision {over}" if over else "to be new")
        )
    return saved, not is_same


def remove(connection: Connection, name: str) -> None:
    if not connection.execute(delete(templates).where(templates.c.name == name)).rowcount:
        raise unknown_template(connection, name)
