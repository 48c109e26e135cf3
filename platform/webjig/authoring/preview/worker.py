"""What the studio does with a page that is being worked on. These functions run in the process pool."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.locations import locate
from webjig.authoring.learn.fields.trial_page import TrialPage, elements_read, selector_of
from webjig.authoring.preview.fields import value_of
from webjig.authoring.preview.login import add_login, login_prompt
from webjig.authoring.preview.login_form import LoginPrompt
from webjig.authoring.preview.outline import Picked, leading_actions
from webjig.authoring.preview.picking import Intent, Picker
from webjig.authoring.preview.proposal import FieldProposal, propose
from webjig.authoring.preview.start_page import SeedChange, start_at, why_unreached
from webjig.authoring.trial.offline import NotRecorded, run_offline
from webjig.authoring.trial.try_template import Trial, trial_of
from webjig.authoring.trial.visitor import Target, Visitor
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import TemplateBundle
from webjig.errors import UsageError, WebjigError
from webjig.language.runtime.context import Context, plain
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording, ReplayTab
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.page.inert import elements_of
from webjig.store.warc import from_warc, to_warc

MOST_RECORDS, MOST_STEPS = 100, 200


@dataclass(frozen=True)
class StepState:
    """How things stood after a step."""

    path: str
    page: int  # of the view
    url: str
    variables: dict[str, str]
    record: dict[str, str]


@dataclass(frozen=True)
class Carried:
    url: str
    record: dict[str, Any]


@dataclass(frozen=True)
class Preview:
    trial: Trial  # cut to its first records and links
    count: int  # of its records, with those that it carries on
    carried: list[Carried]
    matches: dict[str, list[int]]  # the elements of each field, and of each step by its path
    steps: list[StepState]
    needs_run: str | None  # why the page must be fetched again, with the script
    page: int = 0  # of the view: the one that `matches` are on
    unreached: str | None = None  # why a crawl would not read this page


def fetch_view(
    bundle: TemplateBundle, settings: Settings, params: dict[str, str], urls: Sequence[str], runs_script: bool
) -> list[bytes]:
    """As WARC. A page after the first is left out if it fails."""
    (template,) = bundle.compile()
    targets = [Target.of(url, None, template.in_browser) for url in urls]

    async def fetch() -> list[bytes]:
        fetched: list[bytes] = []
        async with Visitor(template, settings, params, [target.written for target in targets]) as visitor:
            for target in targets:
                try:
                    if runs_script and not fetched:
                        recording = (await visitor.run(target))[1]
                    else:
                        async with visitor.tab(target) as tab:
                            recording = Recording([tab.page])
                    fetched.append(to_warc(recording, visitor.session.secret_names))
                except WebjigError:
                    if not fetched:
                        raise
        return fetched

    return asyncio.run(fetch())


def _trial_page(template: Template, recording: Recording, number: int) -> TrialPage:
    if not 0 <= number < len(recording.pages):
        raise UsageError(f"the view has no page {number}")
    return TrialPage(
        recording.pages[number].in_encoding(template.keys.encoding),
        None,
        template.keys.locale,
        template.keys.timezone,
    )


def preview(
    bundle: TemplateBundle,
    warc: bytes,
    asked: str,
    params: dict[str, str],
    carried: dict[str, Any] | None,
    shown: int | None,
) -> Preview:
    """With no `shown` page, it takes the one that the script's first actions lead to."""
    (template,), recording, steps = bundle.compile(), from_warc(warc), list[StepState]()

    def note(path: str, context: Context) -> None:
        if len(steps) < MOST_STEPS and isinstance(tab := context.tab, ReplayTab):
            variables = {
                name: _brief(plain(value)) for scope in context.scopes for name, value in scope.items()
            }
            record = {name: _brief(value) for name, value in context.record.items()}
            steps.append(StepState(path, tab.page_number, context.page.url, variables, record))

    needs_run, request = None, Request(recording.pages[0].url, carried=carried or None)
    try:
        output = asyncio.run(run_offline(template, recording, params, request, on_step=note))
    except NotRecorded as error:
        output, needs_run = Output(), str(error)
    carried_on = [
        Carried(link.request.url, link.request.carried) for link in output.links if link.request.carried
    ]
    count = len(output.records) + len(carried_on)
    del output.records[MOST_RECORDS:], output.problems[MOST_RECORDS:]
    output.links = [link for link in output.links if not link.request.carried][:MOST_RECORDS]
    if shown is None:
        actions = {f"$.script[{n}]" for n in range(len(leading_actions(template.body["script"])))}
        shown = next((step.page for step in reversed(steps) if step.path in actions), 0)
    page, matches = _trial_page(template, recording, shown), defaultdict[str, list[Any]](list)
    _match(template.body["script"], "$.script", [page], matches)
    numbers = {element: number for number, element in enumerate(elements_of(page.page))}
    numbered = {name: [numbers[each] for each in found if each in numbers] for name, found in matches.items()}
    trial, unreached = trial_of(template, output), why_unreached(template, asked, recording.pages[0])
    fine = tuple(f"$.key: no step sets {name!r}" for name in carried or ())
    trial.notes[:] = [note for note in trial.notes if not note.startswith(fine)]
    return Preview(trial, count, carried_on[:MOST_RECORDS], numbered, steps, needs_run, shown, unreached)


def _brief(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:300]


def _elements_of_field(source: Any, page: TrialPage) -> list[Element]:
    """A field that reads `product()` or structured data has no selector, so its value is looked for."""
    if selector_of(source) or page.item is not None or page.page.kind != "html":
        return elements_read(source, page)
    value = value_of(source, page)
    found = locate(page, value) if isinstance(value, str | int | float) and 0 < len(str(value)) < 500 else []
    return [each.element for each in found if each.element.closest("body") and each.element.tag != "script"][
        :1
    ]


def _match(steps: list[Any], path: str, pages: list[TrialPage], matches: dict[str, list[Any]]) -> None:
    for number, step in enumerate(steps):
        own = matches[f"{path}[{number}]"] = [
            element for page in pages for element in elements_read(step, page)
        ]
        for name, source in step["fields"].items() if step["do"] == "extract" else ():
            matches[name] += [element for page in pages for element in _elements_of_field(source, page)]
        inner = [pages[0].at(item) for item in own[:500]] if {"css", "xpath"} & step.keys() else pages
        for key in ("steps", "else") if step["do"] in ("loop", "if") else ():
            _match(step.get(key, []), f"{path}[{number}].{key}", inner, matches)


def _trial_pages(template: Template, warcs: Sequence[bytes], shown: int) -> list[TrialPage]:
    """The page that is shown, then those like it."""
    others = [_trial_page(template, from_warc(warc), 0) for warc in warcs[1:]]
    return [_trial_page(template, from_warc(warcs[0]), shown), *others]


def pick(
    bundle: TemplateBundle,
    warcs: Sequence[bytes],
    shown: int,
    number: int | None,
    intent: Intent,
    carried: list[str],
    field: str | None,
) -> Picked:
    (template,) = bundle.compile()
    page, *others = _trial_pages(template, warcs, shown)
    elements = elements_of(page.page) if page.page.kind == "html" else []
    if not elements or not 0 <= (number or 0) < len(elements):
        raise UsageError("only an element of an HTML page can be picked; for other pages, edit the JSON")
    picker = Picker(template.body, page, [] if shown else others, carried)
    return picker.pick(None if number is None else elements[number], intent, field)


def propose_fields(
    bundle: TemplateBundle,
    warcs: Sequence[bytes],
    asked: str,
    shown: int,
    carried: list[str],
    settings: Settings,
) -> FieldProposal:
    (template,) = bundle.compile()
    return asyncio.run(propose(template.body, asked, _trial_pages(template, warcs, shown), carried, settings))


def change_seeds(bundle: TemplateBundle, warc: bytes, asked: str, change: SeedChange) -> Picked:
    return start_at(bundle.compile()[0], asked, from_warc(warc).pages[0], change)


def ask_login(body: dict[str, Any], url: str, settings: Settings) -> LoginPrompt:
    return asyncio.run(login_prompt(body, url, settings))


def try_login(
    body: dict[str, Any], url: str, form_url: str, expressions: list[str], settings: Settings
) -> Picked:
    return asyncio.run(add_login(body, url, form_url, expressions, settings))
