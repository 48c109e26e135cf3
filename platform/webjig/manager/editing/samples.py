"""Keeping sample pages, and checking an edited template against them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from webjig.errors import SamplesChanged, TemplateError
from webjig.language.template.compile import compile_template
from webjig.language.template.compiled import Template
from webjig.manager.editing.template_storage import TemplateEdit
from webjig.store.database import Database
from webjig.store.definitions import templates
from webjig.store.definitions.catalog import read_catalog
from webjig.store.definitions.samples import Sample, samples_of, save_samples

if TYPE_CHECKING:
    from webjig.authoring.trial.samples import SampleResult


def add_sample(
    database: Database, body: dict[str, Any], warc: bytes, page: str, params: dict[str, str]
) -> None:
    """Keeps a recorded page as a sample of that template, which is stored too if its name is new."""
    from webjig.authoring.trial.samples import new_sample

    template = compile_template(body, read_catalog(database))
    sample = new_sample(template, warc, params, page)
    with database.write() as connection:
        if template.name not in templates.present(connection):
            templates.save(connection, template.name, template.body)
        save_samples(connection, template.name, [sample])


def checked_samples(
    database: Database, edits: Sequence[TemplateEdit], given: Mapping[str, Any], accept: bool
) -> dict[str, list[Sample]]:
    """The samples to store with each template. Raises SamplesChanged if they change and that is not accepted."""
    kept = {
        edit.template.name: run_samples(database, edit.template, given.get(edit.template.name), edit.old_name)
        for edit in edits
    }
    changes = [str(result) for own in kept.values() for result, _ in own if result.differences]
    if changes and not accept:
        raise SamplesChanged("\n".join(["nothing is stored, since samples would change:", *changes]))
    return {name: [sample for _, sample in own] for name, own in kept.items()}


def run_samples(
    database: Database, template: Template, given: Any = None, old_name: str | None = None
) -> list[tuple["SampleResult", Sample]]:
    """The stored samples and the given ones, each as the template would leave it."""
    with database.read() as connection:
        stored = samples_of(connection, old_name or template.name)
    if not stored and not given:
        return []
    from webjig.authoring.trial.samples import check_sample, imported

    try:
        by_url = {sample.url: sample for sample in (*stored, *imported(given or []))}
    except TemplateError as error:
        raise error.within(f"template {template.name}") from None
    return [check_sample(template, sample) for sample in by_url.values()]
