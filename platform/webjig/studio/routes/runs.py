"""Starting, steering and watching crawls."""

from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from webjig.crawl.reports.summary import Summary
from webjig.crawl.reports.why import UrlStatus
from webjig.errors import UsageError
from webjig.manager.runs import Reject
from webjig.manager.sinks import SinkStatus
from webjig.studio.context import Done, Here, Number, Studio, Text
from webjig.studio.launcher import launch

router = APIRouter(tags=["runs"])


class CrawlRequest(BaseModel):
    names: list[Text] = Field([], description="Sets or templates; none means all.")
    params: dict[Text, Text] = {}
    fresh: bool = False
    archive: bool = False
    delay: float | None = Field(None, ge=0, le=86_400)


@router.post("/runs")
def start_crawl(studio: Here, start: CrawlRequest) -> Done:
    """Resumes their unfinished run, or begins one, in a process that outlives the server."""
    flags = (
        ["--fresh"] * start.fresh
        + ["--archive"] * start.archive
        + [f"--delay={start.delay}"] * (start.delay is not None)
    )
    return Done(
        launch(
            studio,
            start.names,
            [*flags, *(f"--param={name}={value}" for name, value in start.params.items())],
        )
    )


@router.get("/runs")
def list_runs(studio: Here, earlier: bool = False) -> list[Summary]:
    """The latest first: of each crawl, or with `earlier` all that are kept."""
    return studio.manager.runs.list(earlier=earlier)


@router.get("/runs/{run}")
def get_run(studio: Here, run: Number) -> Summary:
    return studio.manager.runs.get(run)


@router.post("/runs/{run}/{action}")
def steer(studio: Here, run: Number, action: Literal["pause", "resume", "stop", "retry"]) -> Done:
    """`resume` also starts a run again that has stopped, and `retry` fetches its failed pages again."""
    control, number = studio.manager.runs, _known(studio, run)
    if action == "retry" and not control.retry(number):
        raise UsageError(f"run {run} has no failed page")
    if action in ("resume", "retry") and control.list(number)[0].state == "unfinished":
        return Done(launch(studio, *_as_begun(studio, number)))
    getattr(control, action)(number)
    return Done(f"Told run {run} to {action}.")


@router.get("/runs/{run}/report")
def get_report(studio: Here, run: Number) -> dict[str, Any]:
    """Pages by host, by HTTP status and by template."""
    return studio.manager.runs.report(_known(studio, run))[0]


@router.get("/runs/{run}/failures")
def list_failures(
    studio: Here, run: Number, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[UrlStatus]:
    return studio.manager.runs.failures(_known(studio, run), limit=limit)


@router.get("/runs/{run}/rejects")
def list_rejects(
    studio: Here, run: Number, errors: bool = False, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[Reject]:
    """The records that were kept aside; with `errors`, the failed steps."""
    return list(islice(studio.manager.runs.rejects(_known(studio, run), errors=errors), limit))


@router.get("/why")
def why(studio: Here, url: Text) -> list[UrlStatus]:
    return studio.manager.runs.why(url)


@router.get("/sinks")
def list_sinks(studio: Here) -> list[SinkStatus]:
    return studio.manager.sinks.list()


def _known(studio: Studio, run: int) -> int:
    """A number that is no run's would be taken for the name of a set."""
    studio.manager.runs.get(run)
    return run


def _as_begun(studio: Studio, run: int) -> tuple[list[str], list[str]]:
    """The names and flags that resume it."""
    begun = studio.manager.runs.arguments(run)
    settings, params = (
        begun["settings"],
        [f"--param={name}={value}" for name, value in begun["params"].items()],
    )
    flags = [
        f"--delay={settings['delay']}",
        f"--per-host={settings['per_host']}",
        *["--archive"] * settings["archive"],
    ]
    return begun["names"], flags + params
