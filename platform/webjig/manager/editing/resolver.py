"""Compiling templates that are given as files, as JSON or by a stored name."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webjig.errors import UsageError
from webjig.language.records.models import Catalog
from webjig.manager.sources import Source, compile_all, is_json, objects_in

if TYPE_CHECKING:
    from webjig.language.template.compiled import Template
    from webjig.store.database import Database
    from webjig.store.definitions.templates import Revision


@dataclass(frozen=True)
class TemplateResolver:
    """It opens the database only if it needs something from it, so that checking a file creates none."""

    location: str
    database: Callable[[], "Database"]
    stored: Callable[[str], "Revision"]

    def compiled(self, sources: Sequence[Source]) -> list["Template"]:
        names = [s for s in sources if isinstance(s, str) and not (is_json(s) or _is_file(s))]
        given = [source for source in sources if source not in names]
        if not names and not (self._database_may_exist() and any(map(_names_a_catalog_entry, given))):
            return compile_all(given, Catalog())
        from webjig.crawl.run.selection import compile_stored
        from webjig.store.definitions.catalog import read_catalog

        catalog = read_catalog(self.database())
        return [compile_stored(self.stored(name), catalog) for name in names] + compile_all(given, catalog)

    def base_keys(self, base: Source | None, headers: Mapping[str, str] | None) -> dict[str, Any]:
        """The keys that a learnt template starts from."""
        found = self.compiled([base]) if base else []
        if len(found) > 1:
            raise UsageError(f"{len(found)} templates are given, and one can be the base")
        keys = dict(found[0].body) if found else {}
        if headers and not isinstance(keys.get("headers", {}), dict):
            raise UsageError("the base's headers are one expression, so no header can be added to them")
        return keys | ({"headers": {**keys.get("headers", {}), **headers}} if headers else {})

    def _database_may_exist(self) -> bool:
        return "://" in self.location or Path(self.location).expanduser().exists()


def _is_file(source: str) -> bool:
    return source.endswith(".json") or os.path.isfile(source) or ("/" in source and os.path.exists(source))


def _names_a_catalog_entry(source: Source) -> bool:
    return any("model" in data or "processors" in data for _, data in objects_in(source))
