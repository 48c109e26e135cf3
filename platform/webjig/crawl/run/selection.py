"""Which templates a crawl takes, and which of the stored runs are its own."""

import json
import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.worker.config import signature
from webjig.errors import TemplateError, UsageError, suggestion
from webjig.language.records.models import Catalog
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.store import runs, templates
from webjig.store.database import Connection, stable_number
from webjig.store.templates import Revision

log = logging.getLogger("webjig")


def compile_stored(revision: Revision, catalog: Catalog) -> Template:
    try:
        template = compile_template(
            json.dumps(revision.data(), ensure_ascii=False), catalog, revision.revision
        )
        if template.name != revision.name:
            raise TemplateError(f"$.name: it is {template.name!r}, but the row's name is {revision.name!r}")
    except TemplateError as error:
        raise error.within(f"template {revision.name}, revision {revision.revision}") from None
    return template


def sets_of(connection: Connection, revision: Revision) -> list[str] | None:
    """A broken template is in the sets that can be made out in it, else in those that it was in before."""
    with suppress(TemplateError):
        if isinstance(data := revision.data(), dict) and "sets" in data:
            return [
                str(name) for name in (data["sets"] if isinstance(data["sets"], list) else [data["sets"]])
            ]
        if isinstance(data, dict) and "set" not in data:
            return []
    if written := re.search(r"""["']sets?["']\s*:\s*(\[[^\]]*|"[^"]*")""", revision.body):
        return re.findall(r"""["']([^"']*)["']""", written[1])
    earlier = templates.history(connection, revision.name)[: revision.revision - 1]
    return sets_of(connection, earlier[-1]) if earlier else None


def select_templates(connection: Connection, names: Sequence[str]) -> list[Revision]:
    """The templates of those names and sets; all, for no name."""
    present = templates.present(connection)
    if not present:
        raise UsageError(
            "there is no template in the database yet; store one with `webjig template add FILE`"
        )
    sets = {name: sets_of(connection, revision) for name, revision in present.items()}
    known = {*present, *(name for own in sets.values() for name in own or ())}
    unreadable = [name for name, own in sets.items() if own is None and names and name not in names]
    for name in names:
        if name not in known:
            hint = f"; it may be that of {', '.join(unreadable)}, which can't be read" if unreadable else ""
            raise UsageError(f"there is no set or template {name!r}{suggestion(name, known) or hint}")
    for name in unreadable:
        log.warning("template %s can't be read, so it is in no set; see `webjig template list`", name)
    return [present[name] for name in present if not names or {name, *(sets[name] or ())} & set(names)]


def inputs_of(spec: CrawlSpec) -> str:
    """Crawls of the same templates with other parameters or seeds, or by other routed nodes, are other crawls."""
    seeds = spec.seeds
    given = str(Path(seeds).resolve()) if isinstance(seeds, str | os.PathLike) else list(seeds or ())
    return signature(spec.params, given, spec.settings.node).hex()


def is_selected(run: runs.Run, names: Iterable[str], chosen: Iterable[str]) -> bool:
    """A crawl stays the same when its set gets another template, or its templates are named in another way."""
    return run.plan.selection == sorted(names) or run.templates.keys() == set(chosen)


def crawl_number(connection: Connection, names: Sequence[str], chosen: Sequence[str], inputs: str) -> int:
    for run in runs.all_runs(connection):
        if run.plan.inputs == inputs and is_selected(run, names, chosen):
            return run.crawl
    return stable_number(json.dumps([sorted(chosen), inputs]))
