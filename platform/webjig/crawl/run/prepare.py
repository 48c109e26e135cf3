"""Beginning a run, or taking up an unfinished one."""

import logging
import secrets
import time
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import Connection

from webjig.crawl.commit.admission import chosen
from webjig.crawl.pipeline.chains import CHAINS
from webjig.crawl.run.frontiers import check_frontier, forget_frontier, settings_for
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
from webjig.store import runs, tables, templates
from webjig.store.catalog import read_catalog
from webjig.store.database import Database

log = logging.getLogger("webjig")


@dataclass
class PreparedRun:
    """A pass that has been checked and is ready to begin. Nothing has been written for it yet."""

    spec: CrawlSpec
    crawl: int
    scope: Scope
    seeds: Seeds
    plan: WorkerConfig
    unfinished: runs.Run | None
    seeded_at: dict[str, float]
    resting: dict[str, float]  # the seeds that are not due, and when they will be
    with_given: bool

    @property
    def is_due(self) -> bool:
        has_given = self.with_given and self.spec.seeds is not None
        return self.unfinished is not None or has_given or bool(self.seeds.names() - self.resting.keys())

    def begin(self, database: Database) -> runs.Run:
        settings = self.spec.settings
        with database.write() as connection:
            if self.unfinished:
                runs.change_run(connection, self.unfinished.id, ended_at=None)  # also waits for a commit
                run = runs.run_of(connection, self.unfinished.id)
                if not self.spec.joins:
                    run.plan["settings"] = settings.for_other_nodes()
                    runs.change_run(connection, run.id, plan=run.plan)
                return run
            for abandoned in runs.all_runs(connection, tables.runs.c.crawl == self.crawl)[:1]:
                forget_frontier(abandoned, settings)
            now = time.time()
            stored: dict[str, Any] = {
                "selection": sorted(self.spec.names),
                "inputs": inputs_of(self.spec),
                "params": self.spec.params,
                "has_given_seeds": self.with_given and self.spec.seeds is not None,
                "settings": settings.for_other_nodes(),
                "frontier": settings.frontier_kind,
                "frontier_url": without_passwords(settings.frontier),
                "token": secrets.token_hex(8),  # names the run in Redis, and to other nodes
                "sites": self.plan.sites,
                "trusted": self.plan.trusted,
                "grants": msgspec.to_builtins(self.plan.grants),
                "redirected": {},
                "dropped_parameters": settings.dropped_parameters,
                "nofollow": settings.nofollow,
                "seeded_at": {
                    name: self.seeded_at[name] if name in self.resting else now for name in self.seeds.names()
                },
                "resting": list(self.resting),
            }
            pinned = {template.name: template.revision for template in self.scope.templates}
            return runs.new_run(connection, self.crawl, self.spec.title, pinned, stored)


def prepare(database: Database, spec: CrawlSpec, crawl: int, is_first: bool) -> PreparedRun:
    """`is_first` is false for the later passes of a watching crawl."""
    settings, catalog, fresh = spec.settings, read_catalog(database), spec.fresh and is_first
    with database.read() as connection:
        earlier = runs.all_runs(connection, tables.runs.c.crawl == crawl)
        present = (
            _revisions_of(connection, earlier[0]) if spec.joins else select_templates(connection, spec.names)
        )
    chosen_templates = [compile_stored(revision, catalog) for revision in present]
    latest = {template.name: template.revision for template in chosen_templates}
    unfinished = earlier[0] if earlier and earlier[0].state == runs.UNFINISHED and not fresh else None
    if spec.joins:  # if it has just ended, the ledger finds that out
        unfinished = earlier[0]
    if unfinished and "memory" in (unfinished.plan["frontier"], settings.frontier):
        log.warning("run %d can't be resumed with a frontier in memory, so a new one begins", unfinished.id)
        unfinished = None
    if unfinished:
        spec = replace(spec, settings=settings_for(unfinished, settings))
    else:
        check_frontier(settings)
    if unfinished and unfinished.templates != latest:
        chosen_templates = _pinned(database, unfinished, latest, catalog)
    seeds = Seeds(chosen_templates, spec.params, spec.seeds)
    if unfinished and (spec.joins or unfinished.counts["pages"][SEEDED]):
        sites, trusted = unfinished.plan["sites"], [(host, port) for host, port in unfinished.plan["trusted"]]
    else:
        sites, trusted = seeds.sites()
    scope = Scope(chosen_templates, sites, settings.dropped_parameters)
    plan = _plan(database, spec, scope, catalog, trusted)
    if unfinished and "grants" in unfinished.plan and (spec.joins or spec.seeds is None):
        plan.grants = msgspec.convert(unfinished.plan["grants"], Grants)
    else:
        plan.grants = seeds.grants(sites)
    ended = [
        run for run in earlier if run.state == runs.FINISHED or (run.state == runs.FAILED and not is_first)
    ]
    is_same = bool(ended) and ended[0].templates == latest and not fresh
    seeded_at = ended[0].plan["seeded_at"] if is_same else {}
    resting = seeds.resting(seeded_at, time.time(), only_timed=not is_first)
    return PreparedRun(
        spec, crawl, scope, seeds, plan, unfinished, seeded_at, resting, is_first or not is_same
    )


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


def _plan(
    database: Database, spec: CrawlSpec, scope: Scope, catalog: Catalog, trusted: list[tuple[str, int]]
) -> WorkerConfig:
    settings = spec.settings
    chosen(QUEUE_POLICIES, "queue", settings.queue)
    chosen(SEEN_FILTERS, "dedupe", settings.dedupe)
    try:
        new_session(settings, scope, spec.params, trusted)
    except (StepError, ValueError) as error:
        raise UsageError(
            error.in_full() if isinstance(error, StepError) else f"$.login.url: {error}"
        ) from None
    if any(template.in_browser for template in scope.templates):
        from webjig.fetch.browser import check_installed

        check_installed(settings.browser)
    plugins, plugin_digest = worker_plugins(scope.templates)
    for_workers = {
        "downloads": str(database.folder(settings.downloads, "downloads")),
        "user_agent": settings.agent,
    }
    return WorkerConfig(
        bundle_of(scope.templates, catalog),
        spec.params,
        {site: list(names) for site, names in scope.sites.items()},
        trusted,
        settings.model_dump(exclude={"db", "solr", "activemq", "frontier", "webhook"}) | for_workers,
        plugins,
        {chain.name: chain.names() for chain in CHAINS},
        plugin_digest,
        signature(scope.sites).hex(),
    )
