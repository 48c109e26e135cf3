"""Finding out, by asking the site, how a list goes on: by a link, through an API, or in a browser."""

import re
from collections.abc import Sequence

from turbohtml import Element

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.selectors import queries_for, xpath_literal
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.items import has_like_classes
from webjig.authoring.learn.lists.json_lists import JsonList
from webjig.authoring.learn.lists.json_pagination import NEXT_PAGE, next_url_expressions
from webjig.authoring.learn.markup import is_boilerplate, names_of
from webjig.authoring.trial.visitor import Target
from webjig.page.pagination import find_next_page
from webjig.page.pagination.words import says_more, says_next
from webjig.page.urls import crawlable

_FURTHER_PAGES, _MOST_GUESSES = 2, 10


def _next_url(trial: TrialPage, expression: str) -> str | None:
    href = trial.read({"expr": expression})
    return (
        crawlable(trial.page.resolve(href), trial.page.snapshot is not None)
        if isinstance(href, str)
        else None
    )


async def further_pages(
    fetcher: PageFetcher, draft: Draft, first: TrialPage, seen_urls: Sequence[str] = ()
) -> list[TrialPage]:
    """The pages after the first. Sets the draft's `next_url` to the expression that leads to them."""
    assert draft.loop
    expressions = [NEXT_PAGE] if find_next_page(first.page) else []
    if first.page.kind == "json":
        found = JsonList(draft.loop["jmespath"], first.select(draft.loop), 0)
        expressions = list(next_url_expressions(first.page, found, seen_urls))[:_MOST_GUESSES]
    for expression in expressions:
        pages, is_refuted = [first], False
        while len(pages) <= _FURTHER_PAGES and (url := _next_url(pages[-1], expression)):
            page = await fetcher.probe(url, first.page.snapshot is not None)
            if page is None or not _has_new_items(draft, page, pages):
                is_refuted = page is not None
                break
            pages.append(page)
        # A page that the site itself names is followed, even if it can't be had just now.
        if len(pages) > 1 or (expression == NEXT_PAGE and not is_refuted):
            draft.next_url = expression
            return pages[1:]
    if (
        first.page.kind == "json"
        and any("urlencode" in own and "len(" not in own for own in expressions)
        and _next_url(first, expressions[0])
    ):
        draft.notes.append(
            "the API seems to have more pages, but no usual parameter gives them; add a follow step"
        )
    return []


def _has_new_items(draft: Draft, trial: TrialPage, earlier: Sequence[TrialPage]) -> bool:
    assert draft.loop
    if trial.page.kind != earlier[0].page.kind:
        return False
    if trial.page.kind != "json":  # a fragment for "load more" may lack the elements that the loop goes by
        model = earlier[0].select(draft.loop)[-1]
        seen = {_content(each) for own in earlier for each in own.page.tree.select(model.tag)}
        return any(
            has_like_classes(model, each) and _content(each) not in seen
            for each in trial.page.tree.select(model.tag)
        )
    known, items = [item for each in earlier for item in each.select(draft.loop)], trial.select(draft.loop)
    return 2 * sum(item not in known for item in items) > len(items)


def _content(element: Element) -> str:
    return element.text.strip() or element.html  # a gallery's items have no text


def list_button(trial: TrialPage, draft: Draft) -> tuple[Spec, bool] | None:
    """The selector of a button that a script answers with more items, and whether it says "next"."""
    items = {each.item for each in draft.items_on(trial)}
    buttons = [
        each
        for each in trial.page.tree.select("button, a, [role=button], input[type=button], [onclick]")
        if len(each.text.strip()) < 60 and items.isdisjoint(each.ancestors) and "disabled" not in each.attrs
    ]
    for button in reversed(buttons):
        is_more = says_more(button) or re.search(
            r"(?:load|show)[-_ ]?more", f"{names_of(button)} {button.text.lower()}"
        )
        is_link = not re.match(r"#|javascript:|$", button.attr("href") or "")
        is_aside = any(
            isinstance(each, Element)
            and each.tag != "nav"
            and is_boilerplate(each)
            and "pag" not in names_of(each)
            for each in button.ancestors
        )
        if (is_more or says_next(button)) and not is_aside and (is_more or not is_link):
            return _only_match(button, trial), not is_more
    return None


def _only_match(element: Element, trial: TrialPage) -> Spec:
    queries = list(queries_for(element, None))
    if (
        literal := element.text.strip()
        and not re.search(r"\d", element.text)
        and xpath_literal(" ".join(element.text.split()))
    ):
        queries.append((2.5, {"xpath": f"//{element.tag}[normalize-space()={literal}]"}))
    unique = (
        query for _, query in sorted(queries, key=lambda pair: pair[0]) if trial.select(query) == [element]
    )
    return next(unique, {"css": element.css_path()})


async def load_more(fetcher: PageFetcher, draft: Draft, trial: TrialPage, target: Target) -> TrialPage | None:
    """The page after one click or scroll, if that brings more items. Gives the draft the steps that bring all."""
    button = list_button(trial, draft)
    step = {"do": "click", **button[0]} if button else {"do": "scroll"}
    after = await fetcher.fetch(target, True, draft.turning_steps(button[0]) if button else [step])
    before, now = draft.records_on(trial), draft.records_on(after)
    if not now or (now == before if button else len(now) <= len(before)):
        return None
    if button and (len(now) <= len(before) or now[0] != before[0]):
        draft.next_button = button[0]
    else:
        draft.load_steps = [step | {"until": "end"}]
    return after
