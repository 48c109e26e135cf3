"""webjig: template-driven scraping. The names here and in `webjig.plugin` are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from webjig.errors import BusyError, ConflictError, SamplesChanged, TemplateError, UsageError, WebjigError

if TYPE_CHECKING:
    from webjig.manager.core import ScraperManager

__all__ = [
    "BusyError",
    "ConflictError",
    "SamplesChanged",
    "ScraperManager",
    "TemplateError",
    "UsageError",
    "WebjigError",
]


def __getattr__(name: str) -> Any:
    # Imported on demand: workers and `webjig --help` have no use for it.
    if name == "ScraperManager":
        return import_module("webjig.manager.core").ScraperManager
    raise AttributeError(f"module 'webjig' has no attribute {name!r}")
