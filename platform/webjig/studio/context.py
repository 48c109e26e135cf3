"""What the routes share."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from pydantic import Field

from webjig.authoring.process_pool import ProcessPool
from webjig.crawl.worker.config import TemplateBundle, bundle_of
from webjig.errors import TemplateError
from webjig.language.parsing.files import parse_json
from webjig.language.template.compile import compile_template
from webjig.manager.core import ScraperManager
from webjig.store.catalog import read_catalog
from webjig.studio.views import Views

POOL_SIZE = 3
NO_NUL = r"^[^\x00]*$"
Text = Annotated[str, Field(pattern=NO_NUL, max_length=8192)]
Name = Annotated[str, Path(pattern=NO_NUL, min_length=1, max_length=200)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Body = Annotated[dict[str, Any] | str, Field(description="An object, or its JSON text with any comments.")]


@dataclass(frozen=True)
class Done:
    message: str


def object_of(body: Body) -> dict[str, Any]:
    """So that text is never taken for the name of a file."""
    if not isinstance(data := parse_json(body), dict):
        raise TemplateError("$: must be an object with keys")
    return data


class Studio:
    def __init__(self, manager: ScraperManager) -> None:
        self.manager, self.settings, self.database = manager, manager._settings, manager._database()
        self.views = Views()
        # A template that is being written may be stuck in a regex, which would stop the whole server.
        self.process_pool = ProcessPool(self.settings.plugins, POOL_SIZE)

    def bundle(self, body: Body) -> TemplateBundle:
        catalog = read_catalog(self.database)
        return bundle_of([compile_template(object_of(body), catalog)], catalog)


def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Here = Annotated[Studio, Depends(_studio)]
