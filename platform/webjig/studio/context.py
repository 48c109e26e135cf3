"""What the routes share."""

import os
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from pydantic import Field

from webjig.authoring.process_pool import ProcessPool
from webjig.crawl.worker.config import TemplateBundle
from webjig.errors import TemplateError
from webjig.language.parsing.files import parse_json
from webjig.manager.core import ScraperManager
from webjig.manager.studio_backend.core import StudioBackend
from webjig.studio.crawl_logs import CrawlLogs
from webjig.studio.views import Views

POOL_SIZE = 3
INTERNAL = "internal"  # the tag of the routes that serve only the studio's own pages, and may change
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
        self.manager, self.settings = manager, manager.settings
        self.backend = StudioBackend(manager)
        location = self.settings.db
        self.database_location = (
            location if "://" in location else os.path.abspath(os.path.expanduser(location))
        )
        self.logs = CrawlLogs(self.database_location)
        self.views = Views()
        # A template that is being written may be stuck in a regex, which would stop the whole server.
        self.process_pool = ProcessPool(self.settings.plugins, POOL_SIZE)

    def bundle(self, body: Body) -> TemplateBundle:
        return self.backend.bundle(object_of(body))


def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Here = Annotated[Studio, Depends(_studio)]
