"""The part of a replay that the process pool does: the page pipeline on archived pages."""

import asyncio
from functools import lru_cache
from pathlib import Path

import msgspec

from webjig.authoring.trial.offline import process_recording
from webjig.authoring.trial.timeout import stuck_timeout
from webjig.crawl.pipeline.chains import arrange_chains
from webjig.crawl.worker.config import TemplateBundle
from webjig.errors import WebjigError
from webjig.language.runtime.output import Problem, Record
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.store.fetched import Archived
from webjig.store.warc import from_warc


class ReplayConfig(msgspec.Struct):
    bundle: bytes  # a TemplateBundle as JSON
    chains: dict[str, list[str]]
    dropped_parameters: list[str]
    folder: Path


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


def replay_pages(config: ReplayConfig, tasks: list[ReplayTask]) -> list[ReplayResult]:
    async def run() -> list[ReplayResult]:
        with stuck_timeout():
            return [await _replay_page(config, task) for task in tasks]

    arrange_chains(config.chains)
    return asyncio.run(run())


async def _replay_page(config: ReplayConfig, task: ReplayTask) -> ReplayResult:
    await asyncio.sleep(0)  # restarts the timeout
    templates = [each for each in _compiled(config.bundle) if each.pattern.search(task.page.url)]
    try:
        output, missing = await process_recording(
            *(
                templates,
                from_warc(task.page.read(config.folder)),
                task.params,
                task.request,
                task.page.depth,
            ),
            dropped_parameters=config.dropped_parameters,
        )
    except WebjigError as error:
        return ReplayResult(failure=str(error))
    troubled = {*missing, *(problem.template for problem in output.problems)}
    return ReplayResult(
        output.records,
        [link.request for link in output.links if link.request.carried],
        output.problems,
        [each.name for each in templates if not troubled & {each.name, ""}],
        "; ".join(missing.values()) or None,
    )
