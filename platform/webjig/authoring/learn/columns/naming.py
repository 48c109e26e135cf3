"""Names for the fields of a detected list."""

import re
from collections.abc import Collection
from math import sqrt
from statistics import mean

from webjig.authoring.learn.columns.alignment import Column
from webjig.authoring.learn.fields.matching import WRITTEN_DATE, value_kind
from webjig.authoring.learn.markup import (
    ANY_HEADING,
    BYLINE_NAME,
    HEADINGS,
    elements_above,
    meaningful_classes,
    names_of,
)

_TITLE_LABEL = re.compile(
    r"(?i)(?:\w+ )?(?:title|name)|subject|topics?|summary|product|item|headline|thread|article"
)
_OTHER_NAME = re.compile(
    rf"(?i){BYLINE_NAME.pattern}|user|brand|vendor|categor|compan|seller|last-?post|poster|meta\b"
)
_HASH = re.compile(r"(?=.*\d)[0-9a-f-]{7,64}")
_PERSON = re.compile(r"(?i)user|(?:\w+ )?by|from|owner")
_BYLINE = re.compile(r"(?i)(?:(?:posted|written|published|submitted) )?by")
_POSTER = ":is(.author, .poster, .postprofile) :is(h2, h3, h4, h5, h6)"  # the panel beside a forum's post
_CATEGORY = "a[href*='/category/'], a[href*='/categories/'], a[rel~=category]"
_AUTHOR = (
    "a[href*='/author'], a[href*='/member'], a[href*='/user/'], a[rel~=author], "
    ".author, .username, .vcard, [itemprop=author]"
)
_VAGUE = {
    "default",
    "url",
    "item",
    "text",
    "value",
    "field",
    "views",
    "cell",
    "link",
    "wrapper",
    "content",
    "inner",
    "info",
    "card",
    "muted",
    "unstyled",
    "inline",
    "list",
}


def field_name(text: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text.replace("#", " number ").replace("%", " percent "))
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()[:40].rstrip("_")


def unused_name(name: str, taken: Collection[str]) -> str:
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def column_name(column: Column) -> str:
    if column.label and (name := field_name(column.label)):
        return "author" if _BYLINE.fullmatch(column.label) else name
    model = column.model
    if model.matches(_CATEGORY):
        return "categories" if column.lists else "category"
    length = mean(map(len, column.texts or [""]))
    if (
        length < 40
        and not column.lists
        and model.closest(_AUTHOR)
        and value_kind(column.texts[0] if column.texts else "") != "date"
    ):
        return "author"
    if length > 80 and not re.search("text|body|quote|address|message", names_of(model)):
        return "description"
    inner = [each for each in model.iter_elements() if each.text.strip() == model.text.strip()]
    outer = elements_above(model)[:2]
    for element in [
        *outer[:1] * (bool(column.lists) and not meaningful_classes(model)),
        *([*inner, model] if model.tag == "td" else [model, *inner]),
        *outer[:1],
    ]:
        written = [element.attr("itemprop"), element.attr("data-field"), element.attr("data-testid")]
        around = {
            word
            for each in elements_above(element)[:5]
            for name in meaningful_classes(each)[:2]
            for word in _words(name)
        }
        for name in filter(
            None, [*written, *sorted(meaningful_classes(element), key=lambda own: own in _VAGUE)]
        ):
            words = _words(name.rpartition("__")[2])
            if len(words) > 1 and words[-1] in ("link", "links", "list"):
                words = [{"cat": "category"}.get(word, word) for word in words[:-1]]
            while len(words) > 1 and (
                words[0] in around or words[0] in _VAGUE
            ):  # product-card > product-brand
                words.pop(0)
            if (
                words
                and words[-1] not in _VAGUE - {"text", "views", "content"}
                and re.fullmatch(r"\D{3,}|id", words[-1])
            ):
                return "_".join(words[-3:])
    if model.matches("a[href*='/users/']") and not column.lists:  # the author, or whoever last answered
        return "user"
    return "tags" if column.lists else "description" if length > 60 else "text"


def _words(name: str) -> list[str]:
    return field_name(name).split("_")


def title_score(column: Column, rows: int) -> float:
    """Above 0 if the column could be the items' titles."""
    texts, model = column.texts, column.model
    if (
        column.lists
        or (column.prefix and not _TITLE_LABEL.fullmatch(column.prefix))
        or len(texts) < 0.6 * rows
        or mean(value_kind(text) in ("date", "url") or bool(_HASH.fullmatch(text)) for text in texts) > 0.5
    ):
        return 0
    if mean(bool(re.search(r"[^\W\d]", text)) for text in texts) < 0.6 or max(map(len, texts)) < 2:
        return 0
    if model.closest(_AUTHOR) and not model.closest(ANY_HEADING) and not column.label:
        return 0
    if BYLINE_NAME.search(names_of(model)) and all(map(WRITTEN_DATE.search, texts)):
        return 0
    if model.closest(_POSTER) or model.select_one(_POSTER):
        return 0
    nearby = [model, *elements_above(model)[:2]]
    names = " ".join(map(names_of, nearby[:2]))
    score = max(3.2 - 0.1 * int(each.tag[1]) if each.tag in HEADINGS else 0 for each in nearby)
    score += 1.5 * bool(model.closest("a") or model.select_one("a"))
    score += 2.5 * bool(re.search("title|name|subject|headline|caption", names)) - 2 * bool(
        _OTHER_NAME.search(names_of(model))
    )
    if column.label and _TITLE_LABEL.fullmatch(column.label) and not _OTHER_NAME.search(column.label):
        score += 4
    elif column.label and (
        score < 1.5 or _PERSON.fullmatch(column.label)
    ):  # a table's own header says more than "title" would
        return 0
    length = mean(map(len, texts))
    score += 0.5 + min(length, 40) / 40 - 2 * (length > 130) - 1.0 * (value_kind(texts[0]) == "code")
    score += 0.7 * (model.tag in ("b", "strong", "dt")) + 0.7 * (
        not "".join(node.text for each in nearby[:2] for node in each.previous_siblings).strip()
    )
    return score * sqrt(len(set(texts)) / rows)
