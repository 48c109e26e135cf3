"""Signs that a field learnt from one item of a list reads something else in other items."""

import re

from turbohtml import Element

from webjig.authoring.learn.fields.choice import FieldChoice
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage, elements_read, read
from webjig.authoring.learn.lists.from_examples import ExampleList
from webjig.authoring.learn.markup import children_of
from webjig.language.records.values import is_empty, json_text

_MOST_ITEMS = 500


def doubt_about(trial: TrialPage, rows: ExampleList, choice: FieldChoice) -> str | None:
    if _may_shift(trial, rows, choice):
        return "it goes by position, and some items have more such parts than others, so it may read another one there"
    query: Spec = {key: choice.spec[key] for key in ("css", "xpath") if key in choice.spec}
    items = [trial.at(item) for item in rows.items[:_MOST_ITEMS]]
    if query and "regex" in choice.spec and (text := _unfitting(choice.spec, query, items)):
        return f"its regex finds nothing in {json_text(text):.80}, so it may cut other items wrongly"
    if query and query == choice.spec and (text := _longer(query, trial.at(rows.model), items)):
        return f"the example is one line, and it takes in more from some items, as in {json_text(text):.120}"
    return None


def _unfitting(spec: Spec, query: Spec, items: list[TrialPage]) -> str | None:
    pairs = zip(read(query, items), read(spec, items), strict=True)
    return next((text for text, value in pairs if not is_empty(text) and is_empty(value)), None)


def _longer(query: Spec, model: TrialPage, items: list[TrialPage]) -> str | None:
    """A remark under the value, which a few items have. Where many have more lines, the value is a longer text."""
    own, *texts = (text or "" for text in read(query | {"format": "lines"}, [model, *items]))
    longer = [text for text in texts if "\n" in text]
    return longer[0] if longer and "\n" not in own and 3 * len(longer) < len(texts) else None


def _may_shift(trial: TrialPage, rows: ExampleList, choice: FieldChoice) -> bool:
    """Whether only its position tells the value from its neighbours, and some items have more of those."""
    query = choice.spec.get("css") or choice.spec.get("xpath")
    if (
        not query
        or choice.spec.get("all")
        or re.search(r":has|normalize-space\(\)=|starts-with|count\(", query)
    ):
        return False
    counts, is_cell = set(), isinstance(choice.source, Element) and choice.source.closest("td") is not None
    for item in rows.items[:50]:
        for element in elements_read(choice.spec, trial.at(item))[:1]:
            siblings = children_of(element.parent) if isinstance(element.parent, Element) else []
            counts.add(
                sum(
                    each.tag == element.tag and each.attr("class") == element.attr("class")
                    for each in siblings
                )
            )
    return len(counts) > 1 and min(counts) > 1 and not is_cell
