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
from webjig.errors import ConflictError, TemplateError
from webjig.language.parsing.json_comments import with_comments_of
from webjig.language.template.compile import compile_template
from webjig.language.template.lint import warnings_of
from webjig.manager.editing.carry_over import CarriedOver, carry_over, latest_bodies
from webjig.manager.editing.samples import checked_samples, run_samples
from webjig.manager.editing.sync import REMOVED, SyncPlan, SyncReport
from webjig.manager.editing.sync_folder import read_folder
from webjig.manager.editing.template_storage import Added as Added
from webjig.manager.editing.template_storage import TemplateEdit, check_not_crawling, store_edits
from webjig.manager.sources import Source, compile_all, parse_object
from webjig.sinks.delivery import Delivery
from webjig.store.database import Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog
from webjig.store.definitions.samples import Sample, forget_samples, samples_of
from webjig.store.definitions.templates import Revision

if TYPE_CHECKING:
    from webjig.authoring.trial.samples import SampleResult


@dataclass(frozen=True)
class Listed:
    name: str
    revision: int
    sets: list[str]
    fetch: str | None
    url_pattern: str | None
    error: str | None  # what is wrong with it, as can happen to one stored by SQL


@dataclass(frozen=True)
class RemovedTemplate:
    name: str
    revision: int  # its last, which `rollback` brings back
    same_as: str | None  # a present template that starts at the same seeds, as after a rename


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
        compiled = compile_all(sources, read_catalog(self._database), given)
        return self._save(
            [TemplateEdit(each, (over or {}).get(each.name)) for each in compiled], given, accept
        )

    def save(
        self,
        *texts: str,
        over: Mapping[str, int],
        renames: Mapping[str, str] | None = None,
        accept: bool = False,
    ) -> builtins.list[Added]:
        """As `add`, for an editor: JSON text is stored with its comments, and a name not in `over` must be new.

        `renames` maps stored names to new ones. Such a template keeps its records, samples, schedules, sinks and
        notifications. Its old name is removed, and keeps the earlier revisions.
        """
        objects, given = [parse_object(text) for text in texts], dict[str, Any]()
        written = {str(data.get("name")): text for data, text in zip(objects, texts, strict=True)}
        old_names = {new: old for old, new in (renames or {}).items() if new != old}
        edits = []
        for template in compile_all(objects, read_catalog(self._database), given):
            name, old = template.name, old_names.get(template.name)
            if old:
                check_not_crawling(self._database, old)
            text = with_comments_of(written[name], template.body) if name in given else written[name]
            edits.append(TemplateEdit(template, over.get(old or name, 0), text, old))
        added = self._save(edits, given, accept)
        if old_names:
            Delivery(self._database).finish()
        return added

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
        edits = [TemplateEdit(template) for template in plan.compiled]
        samples = checked_samples(self._database, edits, plan.samples, accept)
        warnings = {template.name: warnings_of(template) for template in plan.compiled}
        if not dry_run:
            with self._database.write() as connection:
                plan.apply(connection)
                warnings = {each.name: each.warnings for each in store_edits(connection, edits, samples)}
            if any(item.action == REMOVED for item in plan.items):
                Delivery(self._database).finish()
        return SyncReport(
            plan.items, plan.warnings + [f"{n}: {text}" for n, own in warnings.items() for text in own]
        )

    def _save(
        self, edits: builtins.list[TemplateEdit], given: dict[str, Any], accept: bool
    ) -> builtins.list[Added]:
        samples = checked_samples(self._database, edits, given, accept)
        with self._database.write() as connection:
            return store_edits(connection, edits, samples)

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
        return [result for template in compiled for result, _ in run_samples(self._database, template)]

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

    def rollback(self, name: str, revision: int, *, accept: bool = False, over: int | None = None) -> Added:
        """Stores that revision again as the newest, in the sets that the template is in now.

        It also brings back a removed template. `over` is as for `add`.
        """
        catalog, stored = read_catalog(self._database), self.get(name, revision)
        template, text = compile_stored(stored, catalog), stored.body
        with self._database.read() as connection:
            sets = sets_of(connection, templates.history(connection, name)[-1]) or []
        if sets_differ := set(sets) != set(template.keys.sets):
            template = compile_template(template.body | {"sets": sets}, catalog)
            text = with_comments_of(text, template.body)
        (added,) = self._save([TemplateEdit(template, over, text)], {}, accept)
        if sets_differ:
            now = f"in {', '.join(sets)}" if sets else "in no set"
            added.warnings.append(f"revision {revision} had other sets; {name} stays {now}")
        return added

    def removed(self) -> builtins.list[RemovedTemplate]:
        with self._database.read() as connection:
            present, bodies = templates.names(connection), latest_bodies(connection)
            latest = [each for each in templates.latest_of_all(connection) if each.name not in present]
        by_seeds = {str(seeds): name for name in sorted(present) if (seeds := bodies[name].get("seeds"))}
        return [
            RemovedTemplate(each.name, each.revision, by_seeds.get(str(bodies[each.name].get("seeds"))))
            for each in latest
        ]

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

    def define_set(
        self, name: str, members: Sequence[str], *, over: Sequence[str] | None = None
    ) -> builtins.list[Added]:
        """Makes just those templates the set's. Each that joins or leaves gets a revision.

        `over` has the members that you began from, or none for a new set; any others raise ConflictError.
        """
        present = self.sets().get(name, [])
        if over is not None and {*present} not in ({*over}, {*members}):
            cause = "has been changed meanwhile" if over else "exists already"
            raise ConflictError(f"the set {name} {cause}: it has {', '.join(present) or 'no template'}")
        changed = [self.get(own) for own in sorted({*members} ^ {*present})]
        catalog, texts = read_catalog(self._database), []
        for stored in changed:
            template = compile_stored(stored, catalog)
            sets = [own for own in template.keys.sets if own != name] + [name] * (stored.name in members)
            texts.append(with_comments_of(stored.body, template.body | {"sets": sets}))
        return self.save(*texts, over={stored.name: stored.revision for stored in changed})
