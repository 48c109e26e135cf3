"""Templates and models as callers give them: a file, JSON text, an object or a list of objects."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webjig.errors import TemplateError, UsageError
from webjig.language.parsing.files import parse_json, read_objects, read_text
from webjig.language.records.models import Catalog

if TYPE_CHECKING:
    from webjig.language.template.compiled import Template

Source = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]]


def is_json(source: Source) -> bool:
    if isinstance(source, str):
        return bool(re.match(r"\s*(?:\[\s*)?\{\s*[\"}]", source))
    return not isinstance(source, os.PathLike)


def parse_object(text: str) -> dict[str, Any]:
    """For text that is stored as it is, so its comments must be fit for a database too."""
    if not isinstance(data := parse_json(text), dict):
        raise TemplateError("$: must be an object with keys")
    if re.search(r"[\0\ud800-\udfff]", text):
        raise TemplateError("a comment has a NUL character, or half of a surrogate pair")
    return data


def objects_in(source: Source) -> Iterator[tuple[str, Any]]:
    """Each object, with the name of its place for errors."""
    if is_json(source):
        yield from read_objects(source, "")
    else:
        for file in files_in(Path(str(source))):
            yield from read_objects(read_text(file), str(file))


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's JSON files."""
    if not path.is_dir():
        return [path]
    if not (files := sorted(file for file in path.glob("*.json") if not file.name.endswith("schema.json"))):
        raise UsageError(f"the folder {path} has no .json file")
    return [file for each in files for file in files_in(each)]


def compile_all(
    sources: Sequence[Source], catalog: Catalog, samples: dict[str, Any] | None = None
) -> list["Template"]:
    """Raises one TemplateError with the faults of all. Their samples are put into `samples`, by name."""
    objects, faults = list[tuple[str, Any]](), []
    for source in sources:
        try:
            objects += objects_in(source)
        except TemplateError as error:
            faults.append(str(error))
    return compile_objects(objects, catalog, samples, faults)


def compile_objects(
    objects: Sequence[tuple[str, Any]],
    catalog: Catalog,
    samples: dict[str, Any] | None,
    earlier_faults: Sequence[str] = (),
) -> list["Template"]:
    """As `compile_all`, for objects that have been read, each with its place."""
    from webjig.language.template.compile import compile_template

    compiled: dict[str, Template] = {}
    faults = list(earlier_faults)
    for place, data in objects:
        try:
            own_samples = data.pop("samples", None)
            template = compile_template(data, catalog)
            if samples is not None and own_samples:
                samples[template.name] = own_samples
            if compiled.setdefault(template.name, template).body != template.body:
                raise TemplateError(f"$.name: another of these templates is called {template.name!r} too")
        except TemplateError as error:
            faults.append(str(error.within(place) if place else error))
    if faults:
        raise TemplateError("\n".join(faults))
    return list(compiled.values())
