"""Stored templates and their revisions."""

import builtins
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from webjig.crawl.changes.gone import retire_removed_templates
from webjig.crawl.run.selection import compile_stored, select_templates, sets_of
from webjig.errors import SamplesChanged, TemplateError
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.language.template.lint import warnings_of
from webjig.manager.carry_over import CarriedOver, carry_over, latest_bodies, predecessor
from webjig.manager.sources import Source, compile_all
from webjig.manager.sync import REMOVED, SyncPlan, SyncReport
from webjig.manager.sync_folder import read_folder
from webjig.sinks.delivery import Delivery
from webjig.store.database import Connection, Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog
from webjig.store.definitions.samples import Sample, forget_samples, samples_of, save_samples
from webjig.store.definitions.templates import Revision

if TYPE_CHECKING:
    from webjig.authoring.trial.samples import SampleResult
    from webjig.crawl.worker.config import TemplateBundle


@dataclass(frozen=True)
class Added:
    name: str
    revision: int
    is_new: bool  # False if that revision was there already
    warnings: list[str]
    carry_from: str | None = None  # the template whose records `carry_over` could keep for it


@dataclass(frozen=True)
class Listed:
    name: str
    revision: int
    sets: list[str]
    fetch: str | None
    url_pattern: str | None
    error: str | None  # what is wrong with it, as can happen to one stored by SQL


def _store(
    connection: Connection,
    compiled: list[Template],
    samples: dict[str, list[Sample]],
    over: Mapping[str, int],
) -> list[Added]:
    added, present, known = [], templates.names(connection), latest_bodies(connection)
    for template in compiled:
        source, notice = predecessor(connection, template, present, known) or (None, None)
        revision, is_new = templates.save(connection, template.name, template.body, over.get(template.name))
        save_samples(connection, template.name, samples[template.name])
        warnings = [*warnings_of(template), *filter(None, [notice])]
        added.append(Added(template.name, revision.revision, is_new, warnings, source))
    return added


class Templates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, *sources: Source, accept: bool = False, over: Mapping[str, int] | None = None
    ) -> builtins.list[Added]:
        """Checks and stores templates: files, folders, JSON text or objects. If one is wrong, none is stored.

        One that changes the records of its samples raises SamplesChanged, unless you `accept` that.
        `over` has the revisions that you began from, or 0 for a new name; any other raises ConflictError.
        """
        given: dict[str, Any] = {}
        return self._save(
            compile_all(sources, read_catalog(self._database), given), given, accept, over or {}
        )

    def sync(
        self,
        folder: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        accept: bool = False,
        name: str | None = None,
    ) -> SyncReport:
        """Makes the templates, models and lookup tables match a folder. If one is wrong, nothing is stored.

        It removes only what an earlier sync took from that folder, which is known by its path or by `name`.
        """
        plan = SyncPlan(self._database, read_folder(Path(folder)), name or os.path.abspath(folder))
        samples = self._checked_samples(plan.compiled, plan.samples, accept)
        warnings = {template.name: warnings_of(template) for template in plan.compiled}
        if not dry_run:
            with self._database.write() as connection:
                plan.apply(connection)
                warnings = {
                    each.name: each.warnings for each in _store(connection, plan.compiled, samples, {})
                }
            if any(item.action == REMOVED for item in plan.items):
                Delivery(self._database).finish()
        return SyncReport(
            plan.items, plan.warnings + [f"{n}: {text}" for n, own in warnings.items() for text in own]
        )

    def _save(
        self, compiled: builtins.list[Template], given: dict[str, Any], accept: bool, over: Mapping[str, int]
    ) -> builtins.list[Added]:
        samples = self._checked_samples(compiled, given, accept)
        with self._database.write() as connection:
            return _store(connection, compiled, samples, over)

    def _checked_samples(
        self, compiled: builtins.list[Template], given: dict[str, Any], accept: bool
    ) -> dict[str, builtins.list[Sample]]:
        kept = {
            template.name: self._samples_after(template, given.get(template.name)) for template in compiled
        }
        changes = [str(result) for own in kept.values() for result, _ in own if result.differences]
        if changes and not accept:
            raise SamplesChanged("\n".join(["nothing is stored, since samples would change:", *changes]))
        return {name: [sample for _, sample in own] for name, own in kept.items()}

    def _samples_after(
        self, template: Template, given: Any = None
    ) -> builtins.list[tuple["SampleResult", Sample]]:
        """The stored samples and the given ones, each as the template would leave it."""
        if not (stored := self.samples(template.name)) and not given:
            return []
        from webjig.authoring.trial.samples import check_sample, imported

        try:
            by_url = {sample.url: sample for sample in (*stored, *imported(given or []))}
        except TemplateError as error:
            raise error.within(f"template {template.name}") from None
        return [check_sample(template, sample) for sample in by_url.values()]

    def add_sample(self, body: dict[str, Any], warc: bytes, page: str, params: dict[str, str]) -> None:
        """Keeps a recorded page as a sample of that template, which is stored too if its name is new."""
        from webjig.authoring.trial.samples import new_sample

        template = compile_template(body, read_catalog(self._database))
        sample = new_sample(template, warc, params, page)
        with self._database.write() as connection:
            if template.name not in templates.present(connection):
                templates.save(connection, template.name, template.body)
            save_samples(connection, template.name, [sample])

    def bundle(self, body: dict[str, Any]) -> "TemplateBundle":
        """Checks a template, and packs it with its model and lookup tables for use in another process."""
        from webjig.crawl.worker.config import bundle_of

        catalog = read_catalog(self._database)
        return bundle_of([compile_template(body, catalog)], catalog)

    def samples(self, name: str) -> builtins.list[Sample]:
        """Each has its `url`, and the `records` and `follows` that are expected there."""
        with self._database.read() as connection:
            return samples_of(connection, name)

    def test(self, *names: str) -> builtins.list["SampleResult"]:
        """Runs the templates of those names and sets, or all, on their samples, with no request."""
        catalog = read_catalog(self._database)
        with self._database.read() as connection:
            chosen = select_templates(connection, names)
        compiled = (compile_stored(stored, catalog) for stored in chosen if self.samples(stored.name))
        return [result for template in compiled for result, _ in self._samples_after(template)]

    def forget_samples(self, name: str, url: str | None = None) -> int:
        """That of one URL, or all. Tells how many there were."""
        with self._database.write() as connection:
            return forget_samples(connection, name, url)

    def list(self) -> builtins.list[Listed]:
        catalog = read_catalog(self._database)
        with self._database.read() as connection:
            present = [
                (stored, sets_of(connection, stored) or [])
                for stored in templates.present(connection).values()
            ]
        listed = []
        for stored, sets in present:
            try:
                keys = compile_stored(stored, catalog).keys
                listed.append(Listed(stored.name, stored.revision, sets, keys.fetch, keys.url_pattern, None))
            except TemplateError as error:
                listed.append(Listed(stored.name, stored.revision, sets, None, None, str(error)))
        return listed

    def get(self, name: str, revision: int | None = None) -> Revision:
        """The present revision, or that one. Its `body` is the text, and `data()` gives it as an object."""
        with self._database.read() as connection:
            if revision is not None:
                return templates.revision_of(connection, name, revision)
            if present := templates.present(connection).get(name):
                return present
            raise templates.unknown_template(connection, name)

    def history(self, name: str) -> builtins.list[Revision]:
        """Every revision, oldest first, of a removed template too."""
        with self._database.read() as connection:
            return templates.history(connection, name)

    def rollback(self, name: str, revision: int, *, accept: bool = False) -> Added:
        """Stores that revision again as the newest. It also brings back a removed template."""
        return self._save(
            [compile_stored(self.get(name, revision), read_catalog(self._database))], {}, accept, {}
        )[0]

    def remove(self, *names: str) -> None:
        """Their revisions and samples stay. So do their records, marked as gone, until `records.purge`."""
        with self._database.write() as connection:
            for name in names:
                templates.remove(connection, name)
            gone = retire_removed_templates(connection)
        if any(gone.values()):
            Delivery(self._database).finish()

    def carry_over(self, name: str, source: str | None = None) -> CarriedOver:
        """Gives the records of `source`, or the template's own, the ids that the template now gives them.

        They keep their history, and the sinks delete the old ids. Do it before the next crawl.
        """
        template = compile_stored(self.get(name), read_catalog(self._database))
        with self._database.write() as connection:
            carried = carry_over(connection, template, source or name)
        Delivery(self._database).finish()
        return carried

    def export(self, *names: str) -> builtins.list[Any]:
        """The templates of those names and sets, or all, with their samples, as objects that `add` takes."""
        with self._database.read() as connection:
            chosen = select_templates(connection, names) if names else templates.present(connection).values()
        exported = []
        for stored in chosen:
            try:
                data, samples = stored.data(), msgspec.to_builtins(self.samples(stored.name))
                exported.append(data | {"samples": samples} if samples and isinstance(data, dict) else data)
            except TemplateError as error:
                raise error.within(f"template {stored.name}") from None
        return exported

    def sets(self) -> dict[str, builtins.list[str]]:
        """The templates of each."""
        found: dict[str, builtins.list[str]] = {}
        for template in self.list():
            for name in template.sets:
                found.setdefault(name, []).append(template.name)
        return dict(sorted(found.items()))

    def define_set(self, name: str, members: Sequence[str]) -> builtins.list[Added]:
        """Makes just those templates the set's. Each that joins or leaves gets a revision."""
        changed = [self.get(own) for own in sorted({*members} ^ {*self.sets().get(name, ())})]
        catalog, bodies = read_catalog(self._database), []
        for stored in changed:
            template = compile_stored(stored, catalog)
            others = [own for own in template.keys.sets if own != name]
            bodies.append(template.body | {"sets": others + [name] * (stored.name in members)})
        return self.add(*bodies, over={stored.name: stored.revision for stored in changed})
