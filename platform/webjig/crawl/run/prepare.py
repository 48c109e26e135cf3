"""Preparing a pass: compiling and checking its templates, then beginning a run or resuming one."""

import json
import logging
import secrets
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from webjig.crawl.changes.signatures import Signatures
from webjig.crawl.commit.admission import chosen
from webjig.crawl.pipeline.chains import chain_order
from webjig.crawl.run.backend import Backend, settings_to_resume
from webjig.crawl.run.seeds import Seeds, seed_name
from webjig.crawl.run.selection import compile_stored, inputs_of, runnable, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.worker.config import WorkerConfig, bundle_of, new_session
from webjig.crawl.worker.plugins import worker_plugins
from webjig.errors import StepError, UsageError, without_passwords
from webjig.fetch.credentials import Grants
from webjig.frontier.contract import SEEDED
from webjig.frontier.queues import QUEUE_POLICIES
from webjig.frontier.scope import Scope
from webjig.frontier.seen import SEEN_FILTERS
from webjig.frontier.slow_regexes import with_limited_regexes
from webjig.language.records.models import Catalog
from webjig.language.template.compiled import Template
from webjig.store.crawls import runs
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.crawls.series import SeriesInfo, all_series, note_series, series_number
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog
from webjig.store.results.change_log import highest_id

log = logging.getLogger("webjig")


@dataclass(frozen=True)
class PreparedCrawl:
    """A crawl whose templates, seeds and settings have been checked. Nothing has been written for it yet."""

    spec: CrawlSpec
    crawl: int
    templates: list[Template]
    seeds: Seeds
    config: WorkerConfig
    unfinished: runs.Run | None  # a run over all its sites, or the run to join
    broken: dict[str, str]  # why each template that is left out can't run

    @cached_property
    def encoded_config(self) -> bytes:
        return msgspec.json.encode(self.config)

    def new_scope(self) -> Scope:
        return self._scope.copy()

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self.templates, self.config.sites, self.spec.settings.dropped_parameters)


@dataclass(frozen=True)
class Pass:
    """Which seeds a run is for."""

    site: str | None = None  # None for all sites
    not_due: frozenset[str] = frozenset()  # seeds, by name
    is_fresh: bool = False
    is_joinable: bool = True


def prepare(
    database: Database, spec: CrawlSpec, crawl: int, backend: Backend, joined: runs.Run | None = None
) -> PreparedCrawl:
    """A watching crawl leaves out the templates that can't run, as long as one can. Any other raises for them."""
    settings, catalog, broken = spec.settings, read_catalog(database), dict[str, str]()
    with database.read() as connection:
        latest_run = joined or runs.latest_of_series(connection, crawl)
        present = _revisions_of(connection, joined) if joined else select_templates(connection, spec.names)
    if spec.watch and not joined:
        compiled, broken = runnable(present, catalog, spec)
    else:
        compiled = [compile_stored(revision, catalog) for revision in present]
    latest = {template.name: template.revision for template in compiled}
    is_resumed = latest_run and latest_run.state == runs.UNFINISHED and not spec.fresh
    # If `joined` has ended, the committer finds out.
    unfinished = joined or (latest_run if is_resumed else None)
    if unfinished and "memory" in (unfinished.plan.frontier, settings.frontier):
        log.warning("run %d can't be resumed with a frontier in memory, so a new one begins", unfinished.id)
        unfinished = None
    if unfinished:
        spec = replace(spec, settings=settings_to_resume(unfinished, settings))
    else:
        backend.check(settings)
    if unfinished and unfinished.templates != latest:
        compiled = _pinned(database, unfinished, latest, catalog)
    if joined and joined.plan.site:
        compiled += _others_of_crawl(database, joined, catalog)
    compiled = [with_limited_regexes(template) for template in compiled]
    seeds = Seeds(compiled, spec.params, spec.seeds)
    config = _worker_config(database, spec, compiled, catalog, seeds, unfinished)
    return PreparedCrawl(spec, crawl, compiled, seeds, config, unfinished, broken)


def _others_of_crawl(database: Database, run: runs.Run, catalog: Catalog) -> list[Template]:
    """A run over one site pins only that site's templates."""
    with database.read() as connection:
        others = [
            each
            for each in select_templates(connection, run.plan.selection)
            if each.name not in run.templates
        ]
    return runnable(others, catalog)[0]


def series_info(prepared: PreparedCrawl, run: runs.Run, signatures: Signatures) -> SeriesInfo:
    own = [
        template
        for template in prepared.templates
        if template.name in run.templates or run.counts["pages_of"][template.name]
    ]
    groups = prepared.seeds.groups_of(run.plan.site)
    return SeriesInfo(
        title=prepared.spec.title,
        revisions={template.name: template.revision for template in own},
        variants={template.name: signatures.variant(template) for template in own},
        personal=[
            each.name
            for each in own
            if each.login or each.in_browser or {"headers", "auth"} & each.body.keys()
        ],
        params=run.plan.params,
        seeds=list(
            dict.fromkeys(
                seed_name(each.template, each.seed) for each in groups if each.template and each.seed
            )
        ),
        site=run.plan.site,
    )


def begin_run(
    database: Database, prepared: PreparedCrawl, wanted: Pass, backend: Backend
) -> tuple[runs.Run, bool]:
    """Stores a new run, or takes up an unfinished one. Also tells whether it did the latter."""
    spec, settings = prepared.spec, prepared.spec.settings
    pinned = {template.name: template.revision for template in prepared.seeds.templates_of(wanted.site)}
    with database.write() as connection:
        latest = (
            prepared.unfinished
            if spec.joins
            else runs.latest_of_series(connection, series_number(prepared.crawl, wanted.site))
        )
        if latest and (spec.joins or _can_resume(latest, prepared, wanted, pinned)):
            runs.change_run(connection, latest.id, ended_at=None)  # also waits for a commit
            run = runs.run_of(connection, latest.id)
            if not spec.joins:
                run.plan.settings = settings.for_other_nodes()
                runs.change_run(connection, run.id, plan=run.plan)
            return run, True
        if latest:
            backend.forget(latest, settings)
        plan = _plan(prepared, wanted, highest_id(connection))
        name = (
            f"{spec.title} at {wanted.site}" if wanted.site and len(prepared.seeds.groups) > 1 else spec.title
        )
        run = runs.new_run(connection, prepared.crawl, name, pinned, plan)
        info = series_info(prepared, run, Signatures(prepared.config, prepared.new_scope(), settings))
        note_series(connection, run.series, run.crawl, info)
        return run, False


def _can_resume(run: runs.Run, prepared: PreparedCrawl, wanted: Pass, pinned: dict[str, int]) -> bool:
    if (
        run.state != runs.UNFINISHED
        or wanted.is_fresh
        or "memory" in (run.plan.frontier, prepared.spec.settings.frontier)
    ):
        return False
    return run.templates == pinned


def _plan(prepared: PreparedCrawl, wanted: Pass, cursor: int) -> RunPlan:
    spec, config, settings, site = prepared.spec, prepared.config, prepared.spec.settings, wanted.site
    return RunPlan(
        selection=sorted(spec.names),
        inputs=inputs_of(spec),
        params=spec.params,
        has_given_seeds=spec.seeds is not None and not site,
        settings=settings.for_other_nodes(),
        frontier=settings.frontier_kind,
        frontier_url=without_passwords(settings.frontier),
        token=secrets.token_hex(8),
        sites={site: config.sites[site]} if site and not wanted.is_joinable else config.sites,
        trusted=[] if site and not wanted.is_joinable else config.trusted,
        grants=None if site and not wanted.is_joinable else msgspec.to_builtins(config.grants),
        dropped_parameters=settings.dropped_parameters,
        nofollow=settings.nofollow,
        not_due=sorted(wanted.not_due),
        site=site,
        cursor=cursor,
        is_fresh=wanted.is_fresh,
        is_joinable=wanted.is_joinable,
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
        grants,
        _earlier_revisions(database, compiled),
    )


def _earlier_revisions(database: Database, compiled: list[Template]) -> dict[str, dict[int, str]]:
    """Those that some series ran last, and that have been edited since."""
    latest, found = {template.name: template.revision for template in compiled}, dict[str, dict[int, str]]()
    with database.read() as connection:
        ran = {pair for info in all_series(connection).values() for pair in info.revisions.items()}
        for name, number in sorted(ran):
            if latest.get(name, number) != number:
                found.setdefault(name, {})[number] = json.dumps(
                    templates.revision_of(connection, name, number).data()
                )
    return found
