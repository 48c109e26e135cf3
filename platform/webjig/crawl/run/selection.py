"""Which templates a crawl takes, and which of the stored runs are its own."""

import json
import logging
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.worker.config import new_session, signature
from webjig.errors import StepError, TemplateError, UsageError, WebjigError, suggestion
from webjig.frontier.scope import Scope
from webjig.language.records.models import Catalog
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.page.urls import site_of
from webjig.store.crawls import runs
from webjig.store.database import Connection, stable_number
from webjig.store.definitions import templates
from webjig.store.definitions.templates import Revision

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


def runnable(
    revisions: Sequence[Revision], catalog: Catalog, spec: CrawlSpec | None = None
) -> tuple[list[Template], dict[str, str]]:
    """The templates that can run, and why each other one can't. With a spec, raises if none can.

    One that shares a site with a template whose login or secret is at fault is left out too, since the site
    would show it other pages.
    """
    compiled, broken, closed = [], dict[str, str](), dict[str, str]()
    for revision in revisions:
        template = None
        try:
            template = compile_stored(revision, catalog)
            if spec:
                _check_can_start(template, spec)
            compiled.append(template)
        except (WebjigError, ValueError) as error:
            broken[revision.name] = error.in_full() if isinstance(error, StepError) else str(error)
            if template and spec and (template.login or template.info.secrets):
                closed |= dict.fromkeys(_sites_of(template, spec), template.name)
    for template in compiled if closed and spec else ():
        if spec and (shared := _sites_of(template, spec) & closed.keys()):
            broken[template.name] = f"it shares its site with {closed[min(shared)]}, which can't run"
    compiled = [template for template in compiled if template.name not in broken]
    if spec and broken and not any(template.seeds or spec.seeds for template in compiled):
        raise NoneRunnable(broken)
    return compiled, broken


class NoneRunnable(UsageError):
    def __init__(self, broken: dict[str, str]) -> None:
        super().__init__("\n".join(broken.values()))
        self.broken = broken


def _sites_of(template: Template, spec: CrawlSpec) -> set[str]:
    with suppress(ValueError):
        return {site_of(url) for seed in template.seeds for url in seed.urls(spec.params)}
    return set()


def _check_can_start(template: Template, spec: CrawlSpec) -> None:
    for seed in template.seeds:
        next(seed.urls(spec.params))
    if template.login or template.headers or template.info.secrets:
        new_session(spec.settings, Scope([template], {}), spec.params, [])
    if template.in_browser:
        from webjig.fetch.browser import check_installed

        check_installed(spec.settings.browser)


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
    return run.plan.selection == sorted(names) or (not run.plan.site and run.templates.keys() == set(chosen))


def crawl_number(connection: Connection, names: Sequence[str], chosen: Sequence[str], inputs: str) -> int:
    for run in runs.latest_runs(connection):
        if run.plan.inputs == inputs and is_selected(run, names, chosen):
            return run.crawl
    return stable_number(json.dumps([sorted(chosen), inputs]))
