"""Writing checked templates to the database, under their own name or a new one."""

from collections.abc import Mapping
from dataclasses import dataclass

from webjig.crawl.changes.gone import retire_removed_templates
from webjig.crawl.run.selection import sets_of
from webjig.errors import BusyError, ConflictError
from webjig.language.template.compiled import Template
from webjig.language.template.lint import warnings_of
from webjig.manager.editing.carry_over import carry_over, latest_bodies, predecessor
from webjig.store.crawls import runs
from webjig.store.database import Connection, Database
from webjig.store.definitions import renames, templates
from webjig.store.definitions.samples import Sample, save_samples
from webjig.store.results.purge import count_of_template


@dataclass(frozen=True)
class Added:
    name: str
    revision: int
    is_new: bool  # False if that revision was there already
    warnings: list[str]
    carry_from: str | None = None  # the template whose records `carry_over` could keep for it


@dataclass(frozen=True)
class TemplateEdit:
    template: Template
    over: int | None = None  # the revision that it was made from; 0 if it must be new
    text: str | None = None  # as it was written, with any comments
    old_name: str | None = None  # if it is renamed


def store_edits(
    connection: Connection, edits: list[TemplateEdit], samples: Mapping[str, list[Sample]]
) -> list[Added]:
    added, present, known = [], templates.names(connection), latest_bodies(connection)
    for edit in edits:
        template, name = edit.template, edit.template.name
        if edit.old_name:
            source, notice = None, _rename(connection, edit, edit.old_name)
        else:
            source, notice = predecessor(connection, template, present, known) or (None, None)
        over = 0 if edit.old_name else edit.over
        revision, is_new = templates.save(connection, name, template.body, over, edit.text)
        save_samples(connection, name, samples[name])
        warnings = [*warnings_of(template), *filter(None, [notice])]
        added.append(Added(name, revision.revision, is_new, warnings, source))
    if any(edit.old_name for edit in edits):
        retire_removed_templates(connection)
    return added


def _rename(connection: Connection, edit: TemplateEdit, old: str) -> str | None:
    """Moves all that the old name has to the new one. Gives a warning if some records stay behind."""
    present, new = templates.present(connection), edit.template.name
    if new in present:
        raise ConflictError(f"there is a template {new} already; choose another name")
    if old not in present:
        raise ConflictError(f"{old} has been removed, so it can't be renamed")
    if edit.over not in (None, (revision := present.pop(old).revision)):
        raise ConflictError(f"{old} is at revision {revision}, and this was made from revision {edit.over}")
    templates.remove(connection, old)
    renames.move_samples(connection, old, new)
    renames.rename_in_sinks_and_notifications(connection, old, new)
    if old not in edit.template.keys.sets:  # a set may have a template's name
        is_set = any(old in (sets_of(connection, each) or ()) for each in present.values())
        renames.rename_in_schedules(connection, old, [old, new] if is_set else [new])
    if not count_of_template(connection, old):
        return None
    carried = carry_over(connection, edit.template, old)
    return str(carried) if carried.left else None


def check_not_crawling(database: Database, name: str) -> None:
    """A run goes on writing records under the name that it started with."""
    with database.read() as connection:
        own = [run for run in runs.latest_runs(connection) if name in run.templates and not run.ended_at]
    for run in own:
        if database.is_locked(run.lock):
            raise BusyError(f"run {run.id} is crawling {name}; stop it or let it end, then rename {name}")
