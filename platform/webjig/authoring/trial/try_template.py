"""Running a template on one page, with nothing stored."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from webjig.authoring.trial.timeout import stuck_timeout
from webjig.authoring.trial.visitor import NOWHERE, Target, Visitor, seed_urls
from webjig.crawl.settings import Settings
from webjig.language.records.values import json_text
from webjig.language.runtime.output import Link, Output, record_json
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.secrets import conceal
from webjig.language.template.compiled import Template
from webjig.language.template.lint import warnings_of


@dataclass(frozen=True)
class Trial:
    """What a template gave on one page."""

    records: list[dict[str, Any]]
    follows: list[str]  # the URLs that it would schedule, each with any method, body and carried record
    errors: list[str]  # failed steps
    rejects: list[str]
    notes: list[str]  # warnings, and selectors that matched nothing


def trial_of(template: Template, output: Output, secrets: Collection[str] = ()) -> Trial:
    def problems(kind: str) -> list[str]:
        texts = (": ".join(filter(None, (p.field, p.reason))) for p in output.problems if p.kind == kind)
        return [conceal(text, secrets) for text in texts]

    records = [record_json(json.loads(record.fields), record, 1) for record in output.records]
    follows = [conceal(_described(link), secrets) for link in output.links]
    notes = [*warnings_of(template), *(f"{path}: {miss}" for path, miss in output.misses.items())]
    return Trial(records, follows, problems("error"), problems("reject"), notes)


def _described(link: Link) -> str:
    request = link.request
    text = request.url if request.method == "GET" else f"{request.method} {request.url}"
    if request.body:
        text += f" with {request.body.decode(errors='replace'):.200}"
    return f"{text} carrying {json_text(request.carried):.1000}" if request.carried else text


async def try_template(
    template: Template, page: str, settings: Settings, params: dict[str, str], url: str | None = None
) -> tuple[Trial, Recording]:
    """`page` is a URL or a file. A file's links count from `url`, else from the template's first seed."""
    target = Target.of(page, url or next(iter(seed_urls(template, params)), None), template.in_browser)
    with stuck_timeout():
        async with Visitor(template, settings, params, [target.written]) as visitor:
            output, recording = await visitor.run(target)
    fetched = recording.pages[0]
    trial = trial_of(template, output, visitor.session.secret_names)
    if target.address == NOWHERE and (output.links or any(NOWHERE in r.fields for r in output.records)):
        trial.notes.append(f"links count from {NOWHERE}; say where the file came from with --url")
    if target.saved is None and not template.pattern.search(fetched.url):
        trial.notes.append(
            f"$.url_pattern: it does not match {fetched.url}, so a crawl would not run the template there"
        )
    return trial, recording
