"""Keeping a template's records, with their history, when its key, model or name changes their ids."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from webjig.errors import StepError, TemplateError, UsageError
from webjig.language.runtime.output import Record
from webjig.language.template.compiled import Template
from webjig.store.database import Connection
from webjig.store.definitions import templates
from webjig.store.results import purge
from webjig.store.results.records import stored_records


@dataclass(frozen=True)
class CarriedOver:
    template: str
    carried: int
    left: int  # whose new key is empty, or is another record's already

    def __str__(self) -> str:
        left = f"; {self.left:,} are left as they were, since their new key is empty or taken" * bool(
            self.left
        )
        return f"{self.carried:,} records are carried over to {self.template}{left}"


def latest_bodies(connection: Connection) -> dict[str, dict[str, Any]]:
    bodies: dict[str, dict[str, Any]] = {}
    for revision in templates.latest_of_all(connection):
        bodies[revision.name] = {}
        with suppress(TemplateError):
            bodies[revision.name] = data if isinstance(data := revision.data(), dict) else {}
    return bodies


def predecessor(
    connection: Connection, template: Template, present: Collection[str], known: Mapping[str, dict[str, Any]]
) -> tuple[str, str] | None:
    """Before it is stored: the template whose records it would give under other ids, and a warning of that.

    `known` has the latest body of every template, removed ones too.
    """
    name, body = template.name, template.body
    if name in present:
        old = known[name]
        edited = [key for key in ("key", "model") if old.get(key) != body.get(key)]
        if edited and (count := purge.count_of_template(connection, name)):
            return name, (
                f"its {edited[0]} has changed, so the next crawl will store its {count:,} records anew under other"
                f" ids, and call the old ones gone. To keep them and their history: webjig template carry-over {name}"
            )
        return None
    shares_ids = template.record_pipeline.key and template.record_pipeline.model
    for other, old in known.items():
        is_same = all(old.get(key) == body.get(key) for key in ("url_pattern", "script", "seeds"))
        if is_same and other != name and (count := purge.count_of_template(connection, other)):
            effect = (
                f"they will keep the name {other}"
                if shares_ids
                else "the next crawl will store them again under other ids"
            )
            return other, (
                f"it looks like {other} renamed, which has {count:,} records: {effect}."
                f" To keep them and their history: webjig template carry-over {name} --from {other}"
            )
    return None


def carry_over(connection: Connection, template: Template, source: str) -> CarriedOver:
    pipeline, stored = template.record_pipeline, purge.records_of_template(connection, source)
    if not stored:
        raise UsageError(f"{source} has no records to carry over")
    is_row = _emits_in_loop(template.body["script"])  # with no key, a row is known by its values
    equals: dict[bytes, Counter[bytes]] = {}
    renewed: dict[str, Record] = {}
    for record in stored:
        try:
            new_id = pipeline.identity(
                json.loads(record.fields),
                record.page,
                record.digest if is_row else b"",
                equals.setdefault(record.page, Counter()),
            )
        except StepError:
            continue
        renewed[record.id] = replace(
            record, id=new_id, template=template.name, model=pipeline.model and pipeline.model.name
        )
    moving = {old: new for old, new in renewed.items() if old != new.id or source != template.name}
    taken = stored_records(connection, (new.id for old, new in moving.items() if old != new.id))
    first = {new.id: old for old, new in reversed(moving.items())}
    free = {old: new for old, new in moving.items() if new.id not in taken and first[new.id] == old}
    purge.change_ids(connection, free)
    return CarriedOver(template.name, len(free), len(stored) - len(free) - (len(renewed) - len(moving)))


def _emits_in_loop(steps: list[Any], in_loop: bool = False) -> bool:
    return any(
        (step["do"] == "emit" and in_loop)
        or _emits_in_loop(
            [*(step.get("steps") or ()), *(step.get("else") or ())],
            in_loop or step["do"] in ("loop", "scroll"),
        )
        for step in steps
    )
