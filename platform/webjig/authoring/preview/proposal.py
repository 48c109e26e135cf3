"""Proposing a page's list and fields, as `scrape` does, within a template that is being written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from webjig.authoring.learn.assembly import list_keys
from webjig.authoring.learn.draft import Draft, NotFound
from webjig.authoring.learn.fields.trial_page import TrialPage, read
from webjig.authoring.learn.from_pages import Learner, LearnRequest
from webjig.authoring.learn.lists.json_pagination import NEXT_PAGE
from webjig.authoring.learn.paging import list_button
from webjig.authoring.learn.unaided import draft_unaided, item_page_draft
from webjig.authoring.preview.controls import PASSWORD
from webjig.authoring.preview.guesses import without_marker
from webjig.authoring.preview.outline import leading_actions
from webjig.crawl.settings import Settings
from webjig.page.pagination import find_next_page

_LEARNT_KEYS = ("url_pattern", "fetch", "links", "key", "volatile", "max_depth")


@dataclass(frozen=True)
class FieldProposal:
    template: dict[str, Any]  # as it was, if nothing is found
    message: str
    notes: list[str] = field(default_factory=list)


async def propose(
    body: dict[str, Any], url: str, pages: Sequence[TrialPage], carried: Collection[str], settings: Settings
) -> FieldProposal:
    """`pages` are the one that is shown, then any like it. Fields that are `carried` to it are left out."""
    page, actions = pages[0].page, leading_actions(body["script"])
    if _is_login_page(pages[0]):
        return FieldProposal(body, "This page asks for a password. Sign in to go on.")
    try:
        if carried:
            return _for_item_page(body, pages, carried)
        if actions:  # the learner would fetch the page without them
            return _for_shown_page(body, pages[0])
        return await _learnt(body, url, page.kind, settings)
    except NotFound:
        return FieldProposal(body, "No list, article or product was found. Click the values that you want.")


def _is_login_page(trial: TrialPage) -> bool:
    """Many other pages have a small login form too."""
    if trial.page.kind != "html" or not trial.page.tree.select_one(PASSWORD):
        return False
    try:
        draft = draft_unaided([trial], None)
    except NotFound:
        return True
    return not draft.loop and not trial.read({"expr": "page_type()"})


async def _learnt(body: dict[str, Any], url: str, kind: str, settings: Settings) -> FieldProposal:
    request = LearnRequest([url], name=body["name"], base=body)
    async with request.fetcher(settings) as fetcher:
        learner = Learner(request, fetcher, explores=False)
        learned = await learner.run()
        if learner.pages[0].page.kind != kind:  # it reads the page's API, where nothing can be clicked
            fetcher.base["fetch"] = "browser"
            learner = Learner(request, fetcher, explores=False)
            learned = await learner.run()
        robots = await fetcher.robots(url)
    notes = learned.notes + ["robots.txt forbids this page, so a crawl will skip it"] * bool(
        robots and not robots.allows(url)
    )
    keys = {key: learned.template[key] for key in _LEARNT_KEYS if key in learned.template}
    if denied := learned.template.get("deny"):
        keys["deny"] = list(dict.fromkeys([*body.get("deny", ()), *denied]))
    return _proposal(body, learner.draft, learner.pages[0], keys, notes)


def _for_shown_page(body: dict[str, Any], trial: TrialPage) -> FieldProposal:
    draft, keys = draft_unaided([trial], None), dict[str, Any]()
    if draft.loop:
        loads = any(step.get("until") == "end" for step in leading_actions(body["script"]))
        if find_next_page(trial.page):
            draft.next_url = NEXT_PAGE
        elif not loads and (button := list_button(trial, draft)):
            selector, says_next = button
            draft.next_button = selector if says_next else None
            draft.load_steps = [] if says_next else [{"do": "click", **selector, "until": "end"}]
        keys = list_keys(draft, [trial], has_site=True)
    return _proposal(body, draft, trial, keys, draft.notes)


def _for_item_page(
    body: dict[str, Any], pages: Sequence[TrialPage], carried: Collection[str]
) -> FieldProposal:
    draft = item_page_draft(pages, is_item=True)
    draft.page_fields = {name: spec for name, spec in draft.page_fields.items() if name not in carried}
    found = [draft.records_on(each)[0] for each in pages]
    draft.page_fields = {
        name: spec for name, spec in draft.page_fields.items() if any(own[name] is not None for own in found)
    }
    if not draft.page_fields:
        raise NotFound
    keys = {key: body[key] for key in _LEARNT_KEYS if key in body}
    return _proposal(body, draft, pages[0], keys, draft.notes)


def _proposal(
    body: dict[str, Any], draft: Draft, trial: TrialPage, keys: dict[str, Any], notes: list[str]
) -> FieldProposal:
    items = draft.items_on(trial)
    for fields, trials in ((draft.item_fields, items[:30]), (draft.page_fields, [trial])):
        fields.update({name: without_marker(spec, read(spec, trials)) for name, spec in fields.items()})
    script = [*leading_actions(body["script"]), *draft.script()]
    outdated = {"links", "key", "volatile"} - keys.keys()
    kept = {key: value for key, value in body.items() if key not in (*outdated, "script")}
    count = f"{len(draft.fields)} field{'s' * (len(draft.fields) > 1)}"
    message = (
        f"Found {'a list with ' * bool(draft.loop)}{count}. Click a value to add it, or correct a field."
    )
    return FieldProposal(kept | keys | {"script": script}, message, notes)
