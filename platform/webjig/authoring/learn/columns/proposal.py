"""The fields of a detected list, or of pages that are one record each."""

import re
from collections.abc import Iterable

from webjig.authoring.learn.columns.alignment import Column, ColumnFinder
from webjig.authoring.learn.columns.naming import column_name, title_score, unused_name
from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.columns.text_fields import dates_within, is_content, title_field, typed_field
from webjig.authoring.learn.columns.usual_fields import (
    group_heading,
    is_price_column,
    link_field,
    picture_field,
    picture_title,
    price_fields,
)
from webjig.authoring.learn.columns.value_types import RELATIVE_DATE, date_conversion
from webjig.authoring.learn.fields.conflicts import is_price
from webjig.authoring.learn.fields.matching import WRITTEN_DATE
from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.lists.items import Items
from webjig.authoring.learn.markup import (
    BANNER,
    elements_above,
    icon_of,
    is_boilerplate,
    meaningful_classes,
    names_of,
)
from webjig.language.records.values import is_empty
from webjig.page.text import text_of

_MOST_FIELDS = 40
_PUBLISHED = re.compile(r"publish|posted|created|added")
_PUBLISHED_ON = re.compile(rf"(?i)(?:{_PUBLISHED.pattern})\w*(?: on)? (?:{WRITTEN_DATE.pattern})")
_OF_A_PERSON = re.compile(r"joined|regist|member_since|born|birth")
_USUAL_FIELDS = ("title", "url", "price", "old_price", "image", "date")


def list_fields(sample: ItemSample, items: Items) -> dict[str, Spec]:
    columns = list(filter(is_content, ColumnFinder(sample.extents).columns()))
    fields = dict(price_fields(sample, list(filter(is_price_column, columns))))
    columns = [column for column in columns if not (fields and is_price_column(column))]
    title = max(columns, key=lambda column: title_score(column, len(sample)), default=None)
    title = title if title and title_score(title, len(sample)) > 0 else None
    usual = {
        "title": title_field(sample, title) if title else None if columns else picture_title(sample),
        "url": link_field(sample, title),
        "image": picture_field(sample),
    }
    fields |= {name: spec for name, spec in usual.items() if spec}
    _add_columns(sample, fields, [column for column in columns if column is not title])
    if heading := group_heading(sample, items):
        date = date_conversion(heading.values, sample.trials[0], sample.notes)
        fields[unused_name("date" if date else "group", fields)] = heading.spec | (date or {})
    texts = (spec for name, spec in fields.items() if name != "title" and not _OF_A_PERSON.search(name))
    dates = (own for spec in texts for own in dates_within(sample, spec))
    if "date" not in fields and (date := next(dates, None)):
        fields["date"] = date
    return {name: fields[name] for name in _USUAL_FIELDS if name in fields} | fields


def page_fields(sample: ItemSample) -> dict[str, Spec]:
    """The values that have a label, and those that a class names and that differ between the pages."""
    fields: dict[str, Spec] = {}
    columns = filter(is_content, ColumnFinder(sample.extents).columns())
    _add_columns(sample, fields, [column for column in columns if _is_about_the_page(sample, column)])
    return fields


def _is_about_the_page(sample: ItemSample, column: Column) -> bool:
    model = column.model
    lineage = [model, *elements_above(model, sample.extents[0][0])]
    if any(map(is_boilerplate, lineage[:7])) or (
        model.closest(BANNER) and not model.closest("main, article")
    ):
        return False
    if any(
        each.select_one("input, textarea")
        for each in lineage[:2]
        if each.closest("form") and each.tag != "form"
    ):
        return False  # the help text of a form's field
    if column.label:
        is_in_a_list = model.closest("table:has(thead, th + th)") is not None
        if model.matches("a[href]") and icon_of(model):
            return False  # the cart, or the wish list
        if model.matches("a[rel~=nofollow]") and text_of(model).lower() in ("atom", "rss", "pdf", "csv"):
            return False
        is_fixed = len(column.texts) > 2 and len(set(column.texts)) == 1
        if is_fixed and not model.closest("td, dd") and (model.closest("a") or model.select_one("a")):
            return False  # "Download as: CSV"
        return not is_in_a_list and 2 * len(column.cells) >= len(sample)
    name = next((name for each in lineage[:2] for name in meaningful_classes(each)), None)
    if any(len(text) > 120 for text in column.texts) and len(set(column.texts)) == len(sample) > 1:
        return not model.closest("form, li") and not any("comment" in names_of(each) for each in lineage[:5])
    if len(set(column.texts)) == len(sample) > 1 and all(map(_PUBLISHED_ON.match, column.texts)):
        return not any("comment" in names_of(each) for each in lineage[:5])
    if name is None or model.closest("form, button, h1") or is_price(model):
        return False
    if column_name(column) == "text":  # it has no name, and would pass for the page's main text
        return False
    return len(set(column.texts)) > 1 and all(len(own) == 1 for own in sample.select(f".{name}"))


def _add_columns(sample: ItemSample, fields: dict[str, Spec], columns: Iterable[Column]) -> None:
    """Those that are not empty, and no repeat of another."""
    seen = list(map(sample.read, fields.values()))
    typed = list(filter(None, (typed_field(sample, each) for each in list(columns)[:_MOST_FIELDS])))
    dates = [
        pair for pair in typed if "pubDate" in pair[1].get("then", "") and not _OF_A_PERSON.search(pair[0])
    ]
    main_date = min(dates, key=lambda pair: _date_rank(sample, *pair), default=None)
    # A page may show them twice, for two sizes of screen.
    main_dates = main_date and sample.read(main_date[1])
    for name, spec in typed:
        if (values := sample.read(spec)) not in seen and not all(map(is_empty, values)):
            is_address = all(isinstance(own, str) and re.fullmatch(r"https?://\S+", own) for own in values)
            usual = "date" if values == main_dates else "url" if is_address else None
            own_name = unused_name(name, [*fields, "title", "url", "image"])
            fields[usual if usual and usual not in fields else own_name] = spec
            seen.append(values)


def _date_rank(sample: ItemSample, name: str, spec: Spec) -> tuple[bool, ...]:
    """The lowest is the record's own date. A relative one, such as "4 weeks ago", is only near it."""
    texts = sample.read({key: value for key, value in spec.items() if key != "then"})
    is_relative = all(RELATIVE_DATE.search(text) for text in texts if text)
    return name != "date", not _PUBLISHED.search(name), is_relative
