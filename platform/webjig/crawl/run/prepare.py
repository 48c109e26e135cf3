"""Preparing a pass: compiling and checking its templates, then beginning a run or resuming one."""

import logging
import secrets
import time
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from webjig.crawl.commit.admission import chosen
from webjig.crawl.pipeline.chains import chain_order
from webjig.crawl.run.backend import Backend, settings_to_resume
from webjig.crawl.run.seeds import Seeds
from webjig.crawl.run.selection import compile_stored, inputs_of, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.worker.config import WorkerConfig, bundle_of, new_session, signature
from webjig.crawl.worker.plugins import worker_plugins
from webjig.errors import StepError, UsageError, without_passwords
from webjig.fetch.credentials import Grants
from webjig.frontier.contract import SEEDED
from webjig.frontier.queues import QUEUE_POLICIES
from webjig.frontier.scope import Scope
from webjig.frontier.seen import SEEN_FILTERS
from webjig.language.records.models import Catalog
from webjig.language.template.compiled import Template
from webjig.store import runs, templates
from webjig.store.catalog import read_catalog
from webjig.store.database import Connection, Database
from webjig.store.run_plan import RunPlan

log = logging.getLogger("webjig")


@dataclass(frozen=True)
class PreparedCrawl:
    """A crawl whose templates, seeds and settings have been checked. Nothing has been written for it yet."""

    spec: CrawlSpec
    crawl: int
    templates: list[Template]
    seeds: Seeds
    config: WorkerConfig
    unfinished: runs.Run | None
    seeded_at: dict[str, float]
    not_due: dict[str, float]  # seeds, each with the time when it will be due
    with_given: bool

    @property
    def is_due(self) -> bool:
        has_given = self.with_given and self.spec.seeds is not None
        return self.unfinished is not None or has_given or bool(self.seeds.names() - self.not_due.keys())

    @cached_property
    def encoded_config(self) -> bytes:
        return msgspec.json.encode(self.config)

    def new_scope(self) -> Scope:
        """Each run needs its own, since a redirect may add a site to it."""
        return Scope(self.templates, self.config.sites, self.spec.settings.dropped_parameters)


def prepare(
    database: Database, spec: CrawlSpec, crawl: int, backend: Backend, is_first: bool = True
) -> PreparedCrawl:
    """`is_first` is false for the later passes of a watching crawl."""
    settings, catalog, fresh = spec.settings, read_catalog(database), spec.fresh and is_first
    with database.read() as connection:
        earlier = runs.of_crawl(connection, crawl)
        present = (
            _revisions_of(connection, earlier[0]) if spec.joins else select_templates(connection, spec.names)
        )
    compiled = [compile_stored(revision, catalog) for revision in present]
    latest = {template.name: template.revision for template in compiled}
    unfinished = earlier[0] if earlier and earlier[0].state == runs.UNFINISHED and not fresh else None
    if spec.joins:  # if it has just ended, the committer finds that out
        unfinished = earlier[0]
    if unfinished and "memory" in (unfinished.plan.frontier, settings.frontier):
        log.warning("run %d can't be resumed with a frontier in memory, so a new one begins", unfinished.id)
        unfinished = None
    if unfinished:
        spec = replace(spec, settings=settings_to_resume(unfinished, settings))
    else:
        backend.check(settings)
    if unfinished and unfinished.templates != latest:
        compiled = _pinned(database, unfinished, latest, catalog)
    seeds = Seeds(compiled, spec.params, spec.seeds)
    config = _worker_config(database, spec, compiled, catalog, seeds, unfinished)
    ended = [
        run for run in earlier if run.state == runs.FINISHED or (run.state == runs.FAILED and not is_first)
    ]
    is_same = bool(ended) and ended[0].templates == latest and not fresh
    seeded_at = ended[0].plan.seeded_at if is_same else {}
    not_due = seeds.resting(seeded_at, time.time(), only_timed=not is_first)
    return PreparedCrawl(
        spec, crawl, compiled, seeds, config, unfinished, seeded_at, not_due, is_first or not is_same
    )


def begin_run(database: Database, prepared: PreparedCrawl, backend: Backend) -> runs.Run:
    """Stores a new run, or takes up the unfinished one."""
    spec, config, settings = prepared.spec, prepared.config, prepared.spec.settings
    with database.write() as connection:
        if prepared.unfinished:
            runs.change_run(connection, prepared.unfinished.id, ended_at=None)  # also waits for a commit
            run = runs.run_of(connection, prepared.unfinished.id)
            if not spec.joins:
                run.plan.settings = settings.for_other_nodes()
                runs.change_run(connection, run.id, plan=run.plan)
            return run
        for abandoned in runs.of_crawl(connection, prepared.crawl)[:1]:
            backend.forget(abandoned, settings)
        now = time.time()
        plan = RunPlan(
            selection=sorted(spec.names),
            inputs=inputs_of(spec),
            params=spec.params,
            has_given_seeds=prepared.with_given and spec.seeds is not None,
            settings=settings.for_other_nodes(),
            frontier=settings.frontier_kind,
            frontier_url=without_passwords(settings.frontier),
            token=secrets.token_hex(8),
            sites=config.sites,
            trusted=config.trusted,
            grants=msgspec.to_builtins(config.grants),
            dropped_parameters=settings.dropped_parameters,
            nofollow=settings.nofollow,
            seeded_at={
                name: prepared.seeded_at[name] if name in prepared.not_due else now
                for name in prepared.seeds.names()
            },
            not_due=list(prepared.not_due),
        )
        pinned = {template.name: template.revision for template in prepared.templates}
        return runs.new_run(connection, prepared.crawl, spec.title, pinned, plan)


def _pinned(database: Database, run: runs.Run, latest: dict[str, int], catalog: Catalog) -> list[Template]:
    changes = [
        f"{name} revision {run.templates[name]}" if name in run.templates else f"no {name}"
        for name in {**run.templates, **latest}
        if run.templates.get(name) != latest.get(name)
    ]
    log.warning(
        "run %d goes on with the older templates that it began with (%s); --fresh starts anew with today's",
        run.id,
        ", ".join(changes),
    )
    with database.read() as connection:
        return [compile_stored(revision, catalog) for revision in _revisions_of(connection, run)]


def _revisions_of(connection: Connection, run: runs.Run) -> list[templates.Revision]:
    return [templates.revision_of(connection, name, number) for name, number in run.templates.items()]


def _worker_config(
    database: Database,
    spec: CrawlSpec,
    compiled: list[Template],
    catalog: Catalog,
    seeds: Seeds,
    unfinished: runs.Run | None,
) -> WorkerConfig:
    """Raises UsageError for whatever would keep a worker from starting."""
    settings = spec.settings
    if unfinished and (spec.joins or unfinished.counts["pages"][SEEDED]):
        sites, trusted = unfinished.plan.sites, unfinished.plan.trusted
    else:
        sites, trusted = seeds.sites()
    if unfinished and unfinished.plan.grants is not None and (spec.joins or spec.seeds is None):
        grants = msgspec.convert(unfinished.plan.grants, Grants)
    else:
        grants = seeds.grants(sites)
    chosen(QUEUE_POLICIES, "queue", settings.queue)
    chosen(SEEN_FILTERS, "dedupe", settings.dedupe)
    try:
        new_session(settings, Scope(compiled, sites), spec.params, trusted)
    except (StepError, ValueError) as error:
        raise UsageError(
            error.in_full() if isinstance(error, StepError) else f"$.login.url: {error}"
        ) from None
    if any(template.in_browser for template in compiled):
        from webjig.fetch.browser import check_installed

        check_installed(settings.browser)
    plugins, plugin_digest = worker_plugins(compiled)
    for_workers = {
        "downloads": str(database.folder(settings.downloads, "downloads")),
        "user_agent": settings.agent,
    }
    return WorkerConfig(
        bundle_of(compiled, catalog),
        spec.params,
        sites,
        trusted,
        settings.model_dump(exclude={"db", "solr", "activemq", "frontier", "webhook"}) | for_workers,
        plugins,
        chain_order(),
        plugin_digest,
        signature(sites).hex(),
        grants,
    )
