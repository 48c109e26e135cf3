"""Starting, steering and watching crawls."""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from webjig.crawl.reports.why import UrlStatus
from webjig.crawl.settings import Settings
from webjig.errors import UsageError
from webjig.manager.runs import Reject
from webjig.manager.studio_backend.next_crawl import NextCrawl
from webjig.manager.studio_backend.runs import RunOverview
from webjig.manager.studio_backend.sites import SiteOverview
from webjig.store.crawls.progress import ProgressSample
from webjig.studio.context import INTERNAL, Here, Number, Studio, Text
from webjig.studio.launcher import Launched, launch

router = APIRouter(tags=["runs"])
Limit = Annotated[int, Query(ge=1, le=1000)]


class CrawlChoice(BaseModel):
    names: list[Text] = Field([], description="Sets or templates; none means all.")
    params: dict[Text, Text] | None = None


class CrawlRequest(CrawlChoice):
    """A setting that is not given is that of their last run."""

    fresh: bool = False
    archive: bool | None = None
    delay: float | None = Field(None, ge=0, le=86_400)
    per_host: Number | None = None
    user_agent: Text | None = None
    keep_settings: bool = Field(True, description="If false, the other settings are the server's.")


@dataclass(frozen=True)
class CrawlLog:
    text: str  # empty unless the studio started it


@router.get("/sites", tags=[INTERNAL])
def list_sites(studio: Here) -> list[SiteOverview]:
    """Those with alarms first."""
    return studio.backend.sites()


@router.post("/next-crawl", tags=[INTERNAL])
def plan_crawl(studio: Here, choice: CrawlChoice) -> NextCrawl:
    """The settings that they would be crawled with, and with no `params`, their last ones. It starts nothing."""
    return studio.backend.next_crawl(*choice.names, params=choice.params)


@router.post("/runs")
def start_crawl(studio: Here, start: CrawlRequest) -> Launched:
    """Resumes their unfinished run, or begins one, in a process that outlives the server."""
    given = start.model_dump(include={"archive", "delay", "per_host", "user_agent"}, exclude_none=True)
    Settings.load(given)
    planned = studio.backend.next_crawl(*start.names, params=start.params or {})
    usual = planned.settings if start.keep_settings else studio.settings.for_other_nodes()
    return launch(studio, start.names, planned.params, usual | given, start.fresh)


@router.get("/runs")
def list_runs(studio: Here, earlier: bool = False) -> list[RunOverview]:
    """The latest first: of each crawl, or with `earlier` all that are kept."""
    return studio.backend.runs(earlier=earlier)


@router.get("/runs/{run}")
def get_run(studio: Here, run: Number) -> RunOverview:
    return studio.backend.run(run)


@router.post("/runs/{run}/{action}")
def steer(studio: Here, run: Number, action: Literal["pause", "resume", "stop", "retry"]) -> Launched:
    """`resume` also starts a run again that has stopped, and `retry` fetches its failed pages again."""
    own = studio.backend.run(run)
    if action == "retry" or (action == "resume" and own.state == "unfinished"):
        return _take_up(studio, run, own, retries=action == "retry")
    if not own.is_latest:  # the order would reach the run that has followed it
        raise UsageError(f"run {run} is not running")
    getattr(studio.manager.runs, action)(run)
    return Launched(f"Told run {run} to {action}.", run)


@router.get("/runs/{run}/report")
def get_report(studio: Here, run: Number) -> dict[str, Any]:
    """Pages by host, by HTTP status and by template."""
    return studio.manager.runs.report(_known(studio, run))[0]


@router.get("/runs/{run}/progress", tags=[INTERNAL])
def get_progress(studio: Here, run: Number) -> list[ProgressSample]:
    return studio.backend.progress(_known(studio, run))


@router.get("/runs/{run}/log", tags=[INTERNAL])
def get_log(studio: Here, run: Number) -> CrawlLog:
    """The end of what its process has printed."""
    return CrawlLog(studio.logs.read(studio.manager.runs.get(run)))


@router.get("/runs/{run}/failures")
def list_failures(
    studio: Here,
    run: Number,
    limit: Limit = 50,
    offset: Number = 0,
    skipped: bool = False,
    reason: Text | None = None,
) -> list[UrlStatus]:
    """The pages that failed; with `skipped`, those that robots.txt or a rule kept out."""
    number = _known(studio, run)
    return studio.manager.runs.failures(number, limit=limit, offset=offset, skipped=skipped, reason=reason)


@router.get("/runs/{run}/rejects")
def list_rejects(
    studio: Here, run: Number, errors: bool = False, limit: Limit = 50, offset: Number = 0
) -> list[Reject]:
    """The records that were kept aside; with `errors`, the failed steps."""
    rejects = studio.manager.runs.rejects(_known(studio, run), errors=errors)
    return list(islice(rejects, offset, offset + limit))


@router.get("/why")
def why(studio: Here, url: Text) -> list[UrlStatus]:
    return studio.manager.runs.why(url)


def _known(studio: Studio, run: int) -> int:
    """A number that is no run's would be taken for the name of a set."""
    studio.manager.runs.get(run)
    return run


def _take_up(studio: Studio, number: int, run: RunOverview, retries: bool) -> Launched:
    """Everything is checked first, since a retry empties the run's list of failures."""
    if not run.is_latest:
        raise UsageError(f"a later run has followed run {number}, so it stays as it is")
    if run.site is not None:
        raise UsageError(
            f"run {number} is a pass of a schedule or a watching crawl, which takes it up itself"
        )
    if not run.can_continue:
        raise UsageError(f"run {number} can be resumed only by the command that began it")
    studio.backend.next_crawl(*run.names, params=run.params)  # its templates may have been removed
    if retries and not studio.manager.runs.retry(number):
        raise UsageError(f"run {number} has no failed page")
    planned = studio.backend.next_crawl(*run.names, params=run.params)
    return launch(studio, run.names, run.params, planned.settings, fresh=False)
