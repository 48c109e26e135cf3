"""The application, and serving it."""

import asyncio
import logging
import os
import re
import signal
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from webjig.errors import BusyError, ConflictError, SamplesChanged, UsageError, WebjigError, without_passwords
from webjig.language.records.values import well_formed
from webjig.manager.core import ScraperManager
from webjig.store.database import DatabaseError
from webjig.studio.context import Studio
from webjig.studio.guard import START_PAGE, Guard, is_loopback
from webjig.studio.routes import authoring, drafts, health, records, runs, scrapes, service, sinks, templates

_ANSWERS = (
    (ConflictError, 409, "conflict"),
    (SamplesChanged, 409, "samples"),
    (BusyError, 409, "busy"),
    (UsageError, 400, "wrong"),
    (DatabaseError, 503, "failed"),
    (WebjigError, 424, "failed"),
)
_STATUSES = {
    400: "The call, a name or a template is wrong.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is another site's, or the token is read-only.",
    404: "There is no such route.",
    409: "Someone else has changed it, samples would change, or it is running.",
    422: "A parameter is missing or has the wrong type.",
    424: "The work failed, as when a site can't be reached.",
    503: "The database can't be reached.",
}


@dataclass(frozen=True)
class ErrorBody:
    error: str
    kind: str  # "wrong", "conflict", "samples", "busy", "failed" or "refused"


def _answer(request: Request, error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, RequestValidationError):
        status, kind = 422, "wrong"
        text = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    elif isinstance(error, HTTPException):
        status, kind, text, headers = error.status_code, "wrong", error.detail, error.headers
    else:
        status, kind = next(answer[1:] for answer in _ANSWERS if isinstance(error, answer[0]))
        text = without_passwords(str(error))
    return JSONResponse({"error": well_formed(text), "kind": kind}, status, headers)


def _run_schedules(manager: ScraperManager, stop: threading.Event) -> None:
    """A server that has stopped running its schedules must not look well, so it ends too."""
    try:
        manager.schedules.run(stop)
    except WebjigError as error:
        logging.getLogger("webjig").error("error: %s", error)
    finally:
        if not stop.is_set():
            os.kill(os.getpid(), signal.SIGTERM)


def create_app(
    manager: ScraperManager,
    token: str | None = None,
    read_token: str | None = None,
    runs_schedules: bool = False,
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        if runs_schedules:
            scheduler = threading.Thread(target=_run_schedules, args=[manager, stop], daemon=True)
            scheduler.start()
        yield
        stop.set()
        app.state.studio.process_pool.close()
        if runs_schedules:
            await asyncio.to_thread(scheduler.join)

    # FastAPI's own pages of documentation load their scripts from other sites.
    app = FastAPI(
        title="webjig",
        version=version("webjig"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
    )
    app.state.studio = Studio(manager)
    app.middleware("http")(Guard(token, read_token, manager.settings.allow_origins))
    for kind in (WebjigError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)
    failures: dict[int | str, dict[str, Any]] = {
        status: {"model": ErrorBody, "description": text} for status, text in _STATUSES.items()
    }
    for part in (templates, authoring, drafts, scrapes, runs, records, health, sinks, service):
        app.include_router(part.router, prefix="/api", responses=failures)
    app.include_router(service.monitoring)
    app.get("/", include_in_schema=False)(lambda: FileResponse(START_PAGE))
    app.mount("/pages", StaticFiles(directory=START_PAGE.parent))
    return app


def serve(
    manager: ScraperManager,
    host: str,
    port: int,
    token: str | None,
    announce: Callable[[str], None],
    read_token: str | None = None,
) -> None:
    """Until Ctrl-C. Port 0 is any free one."""
    if not token and not is_loopback(host):
        raise UsageError(
            f"anyone who reaches {host} could run templates from this machine: set WEBJIG_TOKEN, or give --token"
        )
    if not all(re.fullmatch(r"[\w.~-]{8,}", each, re.ASCII) for each in (token, read_token) if each):
        raise UsageError("a token must be at least 8 letters, digits or marks of . _ ~ -")
    if read_token and token in (None, "", read_token):
        raise UsageError(
            "WEBJIG_READ_TOKEN restricts nobody unless WEBJIG_TOKEN is set too, to another value"
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"can't listen on {host} port {port}: {error.strerror}") from None
    with listener:
        config = uvicorn.Config(
            create_app(manager, token, read_token, runs_schedules=True),
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
