"""The field for a column of text: its selector, its name and its type."""

import re
from collections.abc import Iterator

from turbohtml import Element

from webjig.authoring.learn.columns.alignment import Column
from webjig.authoring.learn.columns.cell_contents import is_whole_text
from webjig.authoring.learn.columns.naming import column_name, field_name
from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.columns.value_types import RELATIVE_DATE, date_conversion, number_conversion
from webjig.authoring.learn.fields.candidates import with_attribute
from webjig.authoring.learn.fields.conflicts import is_price
from webjig.authoring.learn.fields.matching import DATE_SHAPES, WRITTEN_DATE
from webjig.authoring.learn.fields.selectors import kind_selector
from webjig.authoring.learn.fields.substrings import escaped
from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.markup import elements_above, is_unseen, meaningful_classes, names_of
from webjig.page.pagination.words import ARROW
from webjig.page.text import text_of

_MAY_BE_CONSTANT = re.compile(
    r"stock|avail|brand|vendor|categor|status|author|location|compan|rating|count|badge|condition|size|colou?r|tag"
)
_REMARK = r"\s\([^()]*\)$"  # 2030-05-25 (in 3 years)
_BYLINE = re.compile(r"[Bb]y(?: (?!(?:on|in|at)\b)[^\W\d][\w.'’-]*){1,4}")
_TIME_OF_DAY = r"(?:\D{1,5}\d\d?:\d\d(?::\d\d)?(?: ?[AaPp]\.?[Mm]\b\.?)?)?"


def is_content(column: Column) -> bool:
    """Buttons and fixed words are not. A value that happens to be the same in every record is."""
    model, texts = column.model, column.texts
    if not any(re.search(r"[^\W_]", text) for text in texts):
        return model.tag == "time"
    if is_price(model):
        return True
    if is_unseen(model) or _is_a_menu(model):
        return False
    if (
        len(set(texts)) > 1
        or column.lists
        or model.closest("time, h2 a, h3 a")
        or WRITTEN_DATE.search(texts[0])
    ):
        return True
    if column.label:
        is_remark = model.tag == "a" and (model.previous_sibling or model).text.endswith("(")  # "(edit)"
        return not is_remark and (model.tag != "td" or model.select_one("a, button") is None)
    names = " ".join(map(names_of, [model, *elements_above(model)[:1]]))
    is_fixed = model.closest("button, label") or re.search(r"prep|sep|label|button|action", names_of(model))
    return bool(_MAY_BE_CONSTANT.search(names)) and not is_fixed


def _is_a_menu(cell: Element) -> bool:
    return (menu := cell.select_one("select")) is not None and menu.text.strip() == cell.text.strip()


def text_field(sample: ItemSample, column: Column) -> Spec | None:
    if (query := sample.query_for(column)) is None:
        return None
    spec = with_attribute(query, column.attribute) | _exclusions(column)
    spec |= {"all": True} if column.lists else {}
    return spec | ({"regex": rf"^{escaped(column.prefix)}\s?[:：]\s*(.+)"} if column.prefix else {})


def typed_field(sample: ItemSample, column: Column) -> tuple[str, Spec] | None:
    if (spec := text_field(sample, column)) is None:
        return None
    name = column_name(column)
    if column.lists:
        has_commas = "regex" not in spec and any(text.endswith((",", ";")) for text in column.texts)
        return name, spec | ({"regex": r"^(.*?)[\s,;]*$"} if has_commas else {})
    if exact := _date_from_attribute(sample, column):
        return name, exact
    texts = [text for text in sample.read(spec) if isinstance(text, str) and re.search(r"\w", text)]
    if conversion := date_conversion(texts, sample.trials[0], sample.notes):
        return name, spec | conversion
    if "regex" not in spec and len(set(texts)) > 1 and all(map(_BYLINE.fullmatch, texts)):
        return "author", spec | {"regex": r"^(?:[Bb]y )?(.+)"}
    bare = [re.sub(_REMARK, "", text) for text in texts]
    if (
        bare != texts
        and "regex" not in spec
        and (conversion := date_conversion(bare, sample.trials[0], sample.notes))
    ):
        return name, spec | {"regex": r"^([^(]+)"} | conversion
    if _are_counts_with_no(column, texts):
        return name, spec | {"then": "0 if value in ['no', 'No'] else number(value)"}
    if found := number_conversion(name, texts):
        conversion, unit = found
        is_anonymous = not column.label and not meaningful_classes(column.model)
        return field_name(unit) if unit and is_anonymous else name, spec | conversion
    return name, spec


def _are_counts_with_no(column: Column, texts: list[str]) -> bool:
    """As in "no answers", where the next element has the word."""
    after = next((node for node in column.model.next_siblings if isinstance(node, Element)), None)
    is_captioned = bool(after and column.label and column.label.startswith(after.text.strip() or "\0"))
    return is_captioned and any(text.lower() == "no" for text in texts)


def title_field(sample: ItemSample, column: Column) -> Spec | None:
    """From the title attribute, where long titles are cut short with dots."""
    cells = {}
    for at, cell in column.cells.items():
        holder = cell.closest("[title]") or cell.select_one("[title]")
        if holder and (holder.attr("title") or "").startswith(text_of(cell).rstrip(".… ")):
            cells[at] = holder
    is_cut = any(text.endswith(("...", "…")) for text in column.texts)
    whole = sample.attribute_field(cells, "title") if is_cut and len(cells) == len(column.cells) else None
    return whole or text_field(sample, column)


def _is_note_mark(element: Element) -> bool:
    text = element.text.strip()
    is_arrow = bool(ARROW.fullmatch(text) and element.tag == "a" and meaningful_classes(element))
    return text == "¶" or is_arrow or (element.tag == "sup" and bool(re.fullmatch(r"\[[^]]{1,20}\]", text)))


def _exclusions(column: Column) -> Spec:
    inner = (each for cell in column.cells.values() for each in cell.iter_elements())
    marks = (each for each in inner if (is_unseen(each) and not is_whole_text(each)) or _is_note_mark(each))
    unwanted = [*column.excluded, *marks]
    names = dict.fromkeys(kind_selector(each) for each in unwanted if each.text.strip())
    kept = [css for css in names if not column.model.matches(css)]
    return {"exclude": ", ".join(kept[:6])} if kept and column.attribute is None else {}


def _date_from_attribute(sample: ItemSample, column: Column) -> Spec | None:
    """It is exact, where the text may be relative or have no year."""

    def holder(cell: Element, attribute: str) -> Element | None:
        inner = [*cell.iter_elements(include_self=True), *elements_above(cell)[:1]]
        return next(
            (each for each in inner if each.attr(attribute) and each.text.strip() == cell.text.strip()), None
        )

    for attribute in ("datetime", "title"):
        cells = {at: found for at, cell in column.cells.items() if (found := holder(cell, attribute))}
        texts = [each.attr(attribute) or "" for each in cells.values()]
        if any(map(RELATIVE_DATE.search, texts)):  # the tooltip is the vague one
            continue
        if len(cells) >= max(1, len(column.texts)) and all(re.search(r"\d", text) for text in texts):
            conversion = date_conversion(texts, sample.trials[0], sample.notes)
            if conversion and (spec := sample.attribute_field(cells, attribute)):
                return spec | conversion
    return None


def dates_within(sample: ItemSample, spec: Spec) -> Iterator[Spec]:
    """The date in a field such as "By Ann on 5 March 2024"."""
    texts = [] if {"then", "all"} & spec.keys() else sample.read(spec)
    if not texts or not all(isinstance(text, str) and len(text) < 120 for text in texts):
        return
    for shape in DATE_SHAPES:
        regex = f"({shape}{_TIME_OF_DAY})"
        found = [re.findall(regex, text) for text in texts]
        if all(len(own) == 1 for own in found):
            conversion = date_conversion([own[0] for own in found], sample.trials[0], sample.notes)
            yield from [spec | {"regex": regex} | conversion] if conversion else []
