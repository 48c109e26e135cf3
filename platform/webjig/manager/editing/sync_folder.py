"""Reading a folder of templates, models and lookup tables."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webjig.errors import TemplateError, UsageError
from webjig.language.parsing.lookup_files import read_pairs
from webjig.language.records.models import ModelType
from webjig.manager.catalog import check_lookup
from webjig.manager.sources import objects_in

_TEMPLATE_KEYS = {"name", "script", "url_pattern", "seeds"}


@dataclass
class FolderContents:
    templates: list[tuple[str, Any]] = field(default_factory=list)  # each with its place
    models: dict[str, Any] = field(default_factory=dict)
    lookups: dict[str, dict[str, str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add_file(self, file: Path, is_lookup: bool) -> None:
        if is_lookup:
            self._add_lookup(file)
        elif file.suffix.lower() != ".json":
            try:
                self._add_lookup(file)
            except UsageError as error:  # it may be a list of seeds
                self.warnings.append(f"left out, as it is not a lookup table: {error}")
        else:
            for place, data in objects_in(file):
                if "fields" in data and "script" not in data:
                    self._add_model(place, data)
                elif _TEMPLATE_KEYS.isdisjoint(data) and not any(
                    isinstance(v, dict | list) for v in data.values()
                ):
                    self._add_lookup(file)
                else:
                    self.templates.append((place, data))

    def _add_model(self, place: str, data: Any) -> None:
        try:
            name = ModelType.from_json(data).name
        except TemplateError as error:
            raise error.within(place) from None
        if self.models.setdefault(name, data) != data:
            raise TemplateError(f"{place}: another model in the folder is called {name!r} too")

    def _add_lookup(self, file: Path) -> None:
        pairs = read_pairs(file)
        check_lookup(str(file), pairs)
        if self.lookups.setdefault(file.stem, pairs) != pairs:
            raise UsageError(f"{file}: another lookup table in the folder is called {file.stem!r} too")


def read_folder(folder: Path) -> FolderContents:
    """Raises one TemplateError with the faults of all its files."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    contents, faults = FolderContents(), []
    for file in _files(folder):
        try:
            contents.add_file(file, "lookups" in file.relative_to(folder).parts[:-1])
        except UsageError as error:
            faults.append(str(error))
    if faults:
        raise TemplateError("\n".join(faults))
    return contents


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:  # or the templates in it would be removed
        raise UsageError(f"can't read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        for name in sorted(name for name in names if name[0] != "."):
            if name.lower().endswith((".json", ".csv", ".tsv", ".xlsx")) and not name.endswith("schema.json"):
                yield Path(parent, name)
