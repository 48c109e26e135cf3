"""A draft of a template from pages alone: their main list, or the article, product or facts that each shows."""

import re
from collections import Counter
from collections.abc import Sequence

from turbohtml import Element

from webjig.authoring.learn.columns.proposal import list_fields, page_fields
from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.draft import Draft, NotFound
from webjig.authoring.learn.fields.choice import FieldChoice, Known, choose_field
from webjig.authoring.learn.fields.conflicts import is_price
from webjig.authoring.learn.fields.labels import has_several_labels
from webjig.authoring.learn.fields.locations import ValueLocation, locate
from webjig.authoring.learn.fields.matching import agrees, alphanumeric
from webjig.authoring.learn.fields.structured import proposed_fields
from webjig.authoring.learn.fields.text_index import index_of
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.detection import DetectedList, main_list
from webjig.authoring.learn.lists.items import Items, loop_over, spread
from webjig.authoring.learn.lists.json_lists import json_fields, json_lists
from webjig.authoring.learn.markup import BANNER, elements_above, meaningful_classes, names_of
from webjig.language.records.values import is_empty
from webjig.page.pagination import find_next_page
from webjig.page.prices import MONEY
from webjig.page.text import text_of

_CONTENT_FIELDS = {
    "product": {
        name: name for name in ("title", "price", "currency", "sku", "brand", "availability", "image")
    },
    "article": {"title": "title", "date": "published", "author": "author", "image": "image", "text": "text"},
}
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum|summe|gesamt|итого|合计|合計")
_MAIN_TEXT = {"expr": "(article() or {}).get('text')"}
_WEAKEST_LIST, _ROWS_COMPARED, _SHORTEST_TEXT = 1.5, 40, 60


def draft_unaided(trials: Sequence[TrialPage], rows: bool | None, keeps_declared: bool = False) -> Draft:
    """`rows` says whether the page is a list; None leaves it to the page."""
    trial = trials[0]
    if rows is not False and trial.page.kind == "json":
        lists = json_lists(trial.page.data)
        if lists and (rows or not _is_one_object(trial.page.data, lists[0].path)):
            items = [item for each in trials for item in each.select({"jmespath": lists[0].path})[:25]]
            fields = json_fields(trial, items, lists[0].columns)
            return Draft(loop={"jmespath": lists[0].path}, item_fields=fields, score=lists[0].score)
    elif rows is not False:
        found = main_list(trial.page)
        draft = _list_draft(trials, found) if found and (rows or _is_main_content(trial, found)) else None
        if draft and (rows or _has_like_records(draft, trial)):
            return draft
    if rows:
        raise NotFound(
            "the page has no list of like items; give one item's values with --example FIELD=VALUE"
        )
    return item_page_draft(trials, keeps_declared=keeps_declared)


def _is_one_object(data: object, path: str) -> bool:
    """Such as a product with a list of its pictures."""
    is_named = isinstance(data, dict) and {"id", "sku"} & data.keys() and {"title", "name"} & data.keys()
    return bool(is_named) and path not in ("items", "results", "data", "products")


def _is_main_content(trial: TrialPage, found: DetectedList) -> bool:
    """Whether the page is there for the list, which may instead be an article's comments or related products."""
    items = found.items.elements
    if found.score < _WEAKEST_LIST or _are_paragraphs(items):
        return False
    page_type = trial.read({"expr": "page_type()"})
    if page_type == "product":  # unless the "product" is just the list's first
        price = trial.read({"expr": "product()['price']"})
        shown = (
            [own.element for own in locate(trial, price) if own.attribute is None and is_price(own.element)]
            if price
            else []
        )
        return len(items) > 2 and bool(shown) and all(map(found.items.holding, shown))
    if page_type == "article":
        return _outweighs_article(trial, found)
    return not _is_facts(trial, items)


def _has_like_records(draft: Draft, trial: TrialPage) -> bool:
    """One thing's properties share no field, and a page's few subheadings have nothing but a title."""
    records = draft.records_on(trial)
    shared = [
        name for name in draft.fields if 2 * sum(not is_empty(own[name]) for own in records) >= len(records)
    ]
    return len(shared) > (len(records) < 4)


def _are_paragraphs(items: list[Element]) -> bool:
    """Paragraphs are items only if each starts with a link or a bold name."""
    if items[0].tag != "p" or (items[0].attr("class") and len(items[0].select("[class]")) > 1):
        return False
    starts = (item.select_one("a, b, strong") for item in items)
    led = sum(
        bool(own and item.text.strip().startswith(own.text.strip()))
        for item, own in zip(items, starts, strict=True)
    )
    return led < 0.7 * len(items) and sum(len(item.text) for item in items) > 80 * len(items)


def _is_facts(trial: TrialPage, items: list[Element]) -> bool:
    """Whether they are a few labels and values under a heading, as on the page of one thing."""
    if items[0].tag == "tr" and all(map(has_several_labels, items)):
        return len({item.text.split()[0] for item in items}) > 1
    is_pairs = all(
        item.tag == "dt" or len(item.select("th")) == 1 == len(item.select("td")) for item in items
    )
    values = [item.text if item.tag == "tr" else "" for item in items]
    is_uniform = all(MONEY.search(text) for text in values) or all(
        re.search(r"\d", item.text) for item in items
    )
    has_heading = trial.page.tree.select_one("h1") is not None
    return is_pairs and has_heading and len(items) < 15 and not is_uniform and not find_next_page(trial.page)


def _outweighs_article(trial: TrialPage, found: DetectedList) -> bool:
    index, items = index_of(trial.page), found.items.elements
    if any("comment" in names_of(each) for each in [items[0], *elements_above(items[0])[:4]]):
        return False
    text = alphanumeric(trial.read({"expr": "article()['text']"}) or "")
    listed = sum(index.length(each) for item in items for each in found.items.record_extent(item))
    is_linked = sum(item.select_one("a[href]:not([href^='#'])") is not None for item in items) >= 0.8 * len(
        items
    )
    is_paged = find_next_page(trial.page) is not None
    is_records = is_linked or is_paged or items[0].tag in ("tr", "article")
    return is_records and listed > (0.5 if is_paged else 0.8) * len(text) and (len(items) > 2 or is_paged)


def _without_strays(items: Items) -> list[Element]:
    """Without a table's totals, and an advert that has a card's class but none of its parts."""
    elements = items.elements
    if len(elements) > 3 and elements[-1].tag == "tr":
        is_total = _TOTAL.fullmatch(next(iter(elements[-1].stripped_strings), "")) or elements[-1].closest(
            "tfoot"
        )
        return elements[:-1] if is_total else elements
    parts = [
        {name for each in item.select("[class]") for name in meaningful_classes(each)} for item in elements
    ]
    counts = Counter(name for own in parts for name in own)
    usual = {name for name, count in counts.items() if count > 0.75 * len(elements)}
    return [item for item, own in zip(elements, parts, strict=True) if own & usual or len(usual) < 3]


def _list_draft(trials: Sequence[TrialPage], found: DetectedList) -> Draft | None:
    elements = _without_strays(found.items)
    loop = loop_over(elements, elements[len(elements) // 2], trials)
    rows: dict[
        str, tuple[TrialPage, list[Element]]
    ] = {}  # by markup, since a page may repeat the one before it
    for trial in reversed(trials):  # the first page's come last, where group headings are looked for
        is_first = trial is trials[0]
        items = Items(elements if is_first else trial.select(loop))
        for item in spread(items.elements, _ROWS_COMPARED if is_first else _ROWS_COMPARED // 2):
            rows.pop(item.html, None)
            rows[item.html] = trial.at(item), items.record_extent(item)
    sample = ItemSample([row for row, _ in rows.values()], [extent for _, extent in rows.values()])
    fields = list_fields(sample, found.items)
    return Draft(loop=loop, item_fields=fields, score=found.score, notes=sample.notes) if fields else None


def item_page_draft(
    trials: Sequence[TrialPage], is_item: bool = False, keeps_declared: bool = False
) -> Draft:
    """With `is_item`, a list has led to the pages, so each is about one thing even if it does not say so.

    With `keeps_declared`, structured data keeps its own names too, such as `name` beside `title`.
    """
    trial, draft = trials[0], Draft()
    types = (
        [each.read({"expr": "page_type()"}) for each in trials]
        if trial.page.kind in ("html", "document")
        else []
    )
    draft.page_type = max(filter(None, types), key=types.count, default=None)
    if types and not draft.page_type and not is_item and len(trial.read(_MAIN_TEXT) or "") > 300:
        draft.page_type = "article"  # page_type() is strict
    if draft.page_type:
        keys = _CONTENT_FIELDS[draft.page_type]
        draft.page_fields = {name: {"expr": f"{draft.page_type}.get({key!r})"} for name, key in keys.items()}
    declared = proposed_fields(trial)
    for other in trials[1:] if trial.page.kind == "html" else ():  # the first page may have no tags
        declared |= {name: spec for name, spec in proposed_fields(other).items() if name not in declared}
    if "description" in declared and (whole := _uncut(declared["description"], trials)):
        declared["description"] = whole
    extra: list[tuple[str, Spec]] = list(declared.items())
    bodies = [
        body
        for each in trials
        if (body := each.page.tree.select_one("main") or each.page.tree.select_one("body"))
    ]
    if trial.page.kind == "html" and len(bodies) == len(trials):
        sample = ItemSample(trials, [[body] for body in bodies])
        facts = page_fields(sample)
        if is_item or facts:
            extra = [("title", _own_heading(trials)), *extra] if not draft.page_type else extra
        main = dict(_item_text(trials, draft) if is_item and draft.page_type != "product" else ())
        if "text" in main:  # a value with no name of its own is called so too
            facts.pop("text", None)
        extra += [*main.items(), *facts.items()]  # of two names for one value, the first stays
    known = [draft.records_on(each)[0] for each in trials]
    for name, spec in extra:
        values = [each.read(spec) for each in trials]
        is_repeat = any(
            _unordered(values) == _unordered([record[own] for record in known]) for own in draft.page_fields
        )
        is_repeat &= not (keeps_declared and spec is declared.get(name))
        is_gap = name not in draft.page_fields or all(is_empty(record[name]) for record in known)
        if is_gap and not is_repeat and not all(map(is_empty, values)):
            draft.page_fields[name] = spec
            known = [record | {name: value} for record, value in zip(known, values, strict=True)]
    if not draft.page_fields:
        raise NotFound(
            "the page has no list, article, product or structured data; give its values with --example FIELD=VALUE"
        )
    return draft


def _uncut(spec: Spec, trials: Sequence[TrialPage]) -> Spec | None:
    """Where a page has the whole of a description that its metadata ends with dots."""
    for trial in trials if trials[0].page.kind == "html" else ():
        if not isinstance(text := trial.read(spec), str) or not text.endswith(("...", "…")):
            continue
        index, start = index_of(trial.page), alphanumeric(text)
        for box, _ in index.occurrences(start, trial.root) if trial.root else ():
            outer = box.parent if box.tag == "p" and isinstance(box.parent, Element) else box
            box = outer if index.letters(outer).startswith(start) and meaningful_classes(outer) else box
            if index.letters(box).startswith(start) and index.length(box) > len(start):
                others = [each for each in trials if each is not trial]
                choice = choose_field(
                    "description", [(trial, text_of(box))], others, [ValueLocation(box, None, [(0, {})])]
                )
                return choice.spec if choice and choice.filled == len(others) else None
    return None


def _unordered(values: list[object]) -> list[object]:
    return [sorted(map(str, value)) if isinstance(value, list) else value for value in values]


def _own_heading(trials: Sequence[TrialPage]) -> Spec:
    """The <h1>, unless that is the site's name and the page's <title> repeats a lower heading."""
    tree = trials[0].page.tree
    top, title = tree.select_one("h1"), tree.select_one("title")
    if title and (top is None or (top.closest(BANNER) and not top.closest("main, article"))):
        texts = (text_of(each) for each in tree.select("h1, h2, h3") if not each.closest(BANNER))
        longest = max((text for text in texts if text in text_of(title)), key=len, default="")
        if longest and (choice := choose_field("title", [(trials[0], longest)], trials[1:])):
            return choice.spec
    return {"css": "h1"}


def _item_text(trials: Sequence[TrialPage], draft: Draft) -> list[tuple[str, Spec]]:
    """The main text and the author by their place, since article() passes over a short text."""
    found = []
    for name in ("author", "text"):
        reading = {"expr": f"(article() or {{}}).get({name!r})"}
        values = [(trial, trial.read(reading)) for trial in trials]
        known = [pair for pair in values if len(pair[1] or "") > (_SHORTEST_TEXT if name == "text" else 0)]
        others = [trial for trial, value in values if (trial, value) not in known]
        choice = choose_field(name, known, others) if known else None
        if choice and choice.is_singular and choice.spec.keys() <= {"css", "xpath", "format", "exclude"}:
            draft.page_fields.pop(name, None)
            found.append((name, choice.spec))
        elif known and (name == "text" or name not in draft.page_fields):
            draft.page_fields.pop(name, None)
            box = _first_of_several(choice, known)
            if name == "text" and not box:
                box = _text_box(*known[0], [each for each in trials if each is not known[0][0]])
            found.append((name, {"expr": f"{reading['expr']} or css({box!r})"} if box else reading))
    return found


def _first_of_several(choice: FieldChoice | None, known: Known) -> str | None:
    """The class of an opening post's part, which each reply has too."""
    if choice is None or list(choice.spec) != ["css"] or "." not in choice.spec["css"] or len(known) < 2:
        return None
    is_right = all(agrees(found, value) for found, (_, value) in zip(choice.values, known, strict=False))
    return choice.spec["css"] if is_right else None


def _text_box(trial: TrialPage, text: str, others: Sequence[TrialPage]) -> str | None:
    """The selector of the element around the article's text, if that has little else."""
    index, letters = index_of(trial.page), alphanumeric(text)
    boxes = trial.page.tree.select("div, section, article, td")
    fitting = [each for each in boxes if len(letters) <= index.length(each) < 1.2 * len(letters) + 60]
    holding = [each for each in fitting if letters in alphanumeric(each.text)]
    if not holding:
        return None
    choice = choose_field("text", [(trial, text_of(min(holding, key=index.length)))], others)
    return choice.spec["css"] if choice and choice.is_singular and list(choice.spec) == ["css"] else None
