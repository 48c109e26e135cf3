"""The part of a replay that other processes do: templates on archived pages."""

import asyncio
from functools import lru_cache
from pathlib import Path

import msgspec

from webjig.authoring.trial.offline import run_offline
from webjig.authoring.trial.timeout import stuck_timeout
from webjig.crawl.worker.config import TemplateBundle
from webjig.errors import WebjigError
from webjig.language.runtime.output import Problem, Record
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.store.fetched import Archived
from webjig.store.warc import from_warc


class ReplayTask(msgspec.Struct):
    page: Archived
    request: Request
    params: dict[str, str]


class ReplayResult(msgspec.Struct):
    records: list[Record] = []
    carried: list[Request] = []
    problems: list[Problem] = []
    ran_well: list[str] = []  # templates
    failure: str | None = None  # why one could not run


@lru_cache(maxsize=1)
def _compiled(bundle: bytes) -> list[Template]:
    return msgspec.json.decode(bundle, type=TemplateBundle).compile()


def replay_pages(bundle: bytes, folder: Path, reruns: list[ReplayTask]) -> list[ReplayResult]:
    async def run() -> list[ReplayResult]:
        with stuck_timeout():
            return [await _rerun(_compiled(bundle), folder, rerun) for rerun in reruns]

    return asyncio.run(run())


async def _rerun(templates: list[Template], folder: Path, rerun: ReplayTask) -> ReplayResult:
    await asyncio.sleep(0)  # tells the alarm that the last page has ended
    outcome, recording = ReplayResult(), None
    for template in (template for template in templates if template.pattern.search(rerun.page.url)):
        try:
            recording = recording or from_warc(rerun.page.read(folder))
            output = await run_offline(template, recording, rerun.params, rerun.request, rerun.page.depth)
        except WebjigError as error:
            outcome.failure = str(error)
            continue
        outcome.records += output.records
        outcome.carried += [link.request for link in output.links if link.request.carried]
        outcome.problems += output.problems
        outcome.ran_well += [] if output.problems else [template.name]
    return outcome
