"""Aligning the parts of like items into columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from turbohtml import Element, Text

from webjig.authoring.learn.columns.cell_contents import (
    WORD,
    Cells,
    caption_of_counts,
    is_a_value,
    is_in_pieces,
    is_mid_text,
    is_plain_cell,
    is_prose,
    is_separate,
    own_text,
    shortened_parts,
)
from webjig.authoring.learn.columns.headers import header_of
from webjig.authoring.learn.fields.labels import is_label, label_key, label_text_before
from webjig.authoring.learn.fields.locations import TEXT_AFTER, text_at
from webjig.authoring.learn.fields.text_index import UNSEEN_TAGS
from webjig.authoring.learn.lists.items import has_like_classes
from webjig.authoring.learn.lists.row_spans import column_of, spanned_cells
from webjig.authoring.learn.markup import (
    ANY_HEADING,
    children_of,
    elements_above,
    icon_of,
    meaningful_classes,
    names_of,
)
from webjig.page.text import text_of

# "wiki:start" is a name, and has no label.
_INLINE_LABEL = re.compile(r"\s*([^\W\d][\w .]{1,25}?)\s?(?::(?!//|[a-z])|：)\s*(?=\S)")
_DEEPEST = 14
_NO_CONTENT = (*UNSEEN_TAGS, "select", "input", "textarea")


@dataclass
class Column:
    cells: Cells
    label: str | None = None  # a table's header, or the label beside each value
    attribute: str | None = None
    lists: dict[int, list[Element]] | None = None  # if an item has several such values
    excluded: list[Element] = field(default_factory=list)  # descendants that are columns of their own
    prefix: str | None = None  # a label that starts the text

    def elements(self, at: int) -> list[Element]:
        return self.lists.get(at, []) if self.lists else [self.cells[at]] if at in self.cells else []

    @cached_property
    def texts(self) -> list[str]:
        return [text for cell in self.cells.values() if (text := text_at(cell, self.attribute))]

    @property
    def model(self) -> Element:
        return next(
            (cell for cell in self.cells.values() if text_at(cell, self.attribute)),
            next(iter(self.cells.values())),
        )


class ColumnFinder:
    def __init__(self, extents: Sequence[list[Element]]) -> None:
        self._extents = extents
        found = [set(self._label_texts(extent)) for extent in extents]
        # A label recurs, unless its markup is unmistakable. A bold title does not.
        self._labels = {
            text
            for (text, is_certain), count in Counter(pair for own in found for pair in own).items()
            if is_certain or count > max(1, (0.25 if ":" in text else 0.5) * len(extents))
        }

    def _label_texts(self, extent: list[Element]) -> Iterator[tuple[str, bool]]:
        """Each text that may be a label, and whether it certainly is."""
        for element in (each for own in extent for each in own.iter_elements() if len(each.text) < 400):
            if is_label(element):
                text = text_of(element)
                is_marked = (
                    element.tag == "dt"
                    or text.endswith(":")
                    or (element.tag == "th" and len(self._extents) == 1)
                )
                yield text, is_marked and not re.search(r"\d", text)
            elif prefix := _prefix_of(element):
                yield f"{prefix}:", False
            if before := label_text_before(element):
                yield f"{before}:", False

    def _as_label(self, element: Element | None) -> str | None:
        is_known = element and len(element.text) < 400 and text_of(element) in self._labels
        return text_of(element).rstrip(":： ") if element and is_known and is_label(element) else None

    def _text_label(self, element: Element) -> str | None:
        label = label_text_before(element)
        return label if f"{label}:" in self._labels and element.tag == "a" else None

    def _known_prefix(self, element: Element) -> str | None:
        prefix = _prefix_of(element)
        return prefix if f"{prefix}:" in self._labels else None

    def columns(self) -> list[Column]:
        heads = {number: extent[0] for number, extent in enumerate(self._extents)}
        followers = {number: extent[1:] for number, extent in enumerate(self._extents)}
        return [*self._within(heads, None, 0), *self._among(followers, None, 0)]

    def _within(self, cells: Cells, label: str | None, depth: int) -> Iterator[Column]:
        children = {
            number: [
                each
                for each in spanned_cells(cell) or children_of(cell)
                if each.tag not in _NO_CONTENT and _has_content(each)
            ]
            for number, cell in cells.items()
        }
        own = [text for cell in cells.values() if WORD.search(text := own_text(cell))]
        if not own and (caption := caption_of_counts(children)):
            yield Column({number: kids[0] for number, kids in children.items()}, caption)
        elif shortened := shortened_parts(children):
            yield Column(cells, label, excluded=shortened)
        elif (
            depth > _DEEPEST
            or not any(children.values())
            or is_plain_cell(cells)
            or (depth and (is_prose(cells) or is_in_pieces(cells)))
        ):
            yield self._leaf(cells, label)
        elif is_a_value(own, children):
            yield from self._mixed(cells, children, own, label, depth)
        else:
            is_labelled = len(own) == len(cells) and re.fullmatch(r"[^\W\d][\w .]{1,25}[:：]", own[0])
            yield from self._among(children, own[0][:-1] if is_labelled else label, depth)

    def _mixed(
        self, cells: Cells, children: dict[int, list[Element]], own: list[str], label: str | None, depth: int
    ) -> Iterator[Column]:
        """Of elements that have both text of their own and children."""
        after_labels = list(self._texts_after_labels(children))
        yield from after_labels
        texts = [node for cell in cells.values() for node in cell.children if isinstance(node, Text)]
        if sum(len(column.texts) for column in after_labels) >= sum(
            bool(WORD.search(node.data)) for node in texts
        ):
            yield from self._among(children, None, depth)
            return
        parts = {number: [each for each in kids if is_separate(each)] for number, kids in children.items()}
        whole = self._leaf(cells, label)
        whole.excluded = [
            each for kids in parts.values() for each in kids if each.tag != "a" and not is_mid_text(each)
        ]
        whole.excluded = whole.excluded if len(own) >= 0.8 * len(cells) else []
        yield whole
        is_sentence = sum(map(len, own)) > 100 * len(own)
        inner = self._among(parts, None, depth)
        yield from (
            each
            for each in inner
            if each.model in whole.excluded or (len(each.cells) > 0.7 * len(cells) and not is_sentence)
        )

    def _leaf(self, cells: Cells, label: str | None) -> Column:
        prefixes = {self._known_prefix(cell) for cell in cells.values() if cell.text.strip()}
        prefix = prefixes.pop() if len(prefixes) == 1 else None
        return Column(cells, prefix or label, prefix=prefix)

    def _texts_after_labels(self, children: dict[int, list[Element]]) -> Iterator[Column]:
        found: dict[str, Column] = {}
        for number, kids in children.items():
            for child in kids:
                after = child.next_sibling
                if isinstance(after, Text) and WORD.search(after.data) and (label := self._as_label(child)):
                    found.setdefault(label_key(label), Column({}, label, TEXT_AFTER)).cells[number] = child
        yield from found.values()

    def _among(self, siblings: dict[int, list[Element]], label: str | None, depth: int) -> Iterator[Column]:
        groups: dict[Any, dict[int, list[Element]]] = defaultdict(lambda: defaultdict(list))
        labels: dict[Any, str] = {}
        models: list[Element] = []
        for number, elements in siblings.items():
            current: str | None = None
            for element in elements:
                if found := self._as_label(element):
                    current = found
                    continue
                current = self._text_label(element) or (None if _follows_words(element) else current)
                key = self._key(element, current, models)
                groups[key][number].append(element)
                if current:
                    labels[key] = current
                    current = current if element.tag in ("a", "dd", "li") else None
        _merge_rare_labels(groups)
        label = None if _are_named_numbers(groups) else label
        for key, members in groups.items():
            if key[0] == "icon":
                labels[key] = _icon_label(next(iter(members.values()))[0], key[1])
            own_label = labels.get(key) or (
                header_of(next(iter(members.values()))[0]) if key[0] == "cell" else None
            )
            yield from self._of_group(
                members,
                own_label or (label if len(groups) == 1 or key == next(iter(groups)) else None),
                depth,
            )

    def _key(self, element: Element, label: str | None, models: list[Element]) -> tuple[str, Any]:
        """Elements with the same key are the same part of their items."""
        if label:
            return "label", label_key(label)
        if element.tag in ("td", "th"):
            return "cell", column_of(element) or sum(
                isinstance(node, Element) for node in element.previous_siblings
            )
        if icon := icon_of(element):
            return "icon", icon
        if len(element.text) < 400:
            first = next((each for each in children_of(element) if each.text.strip()), None)
            if leading := self._as_label(first) or self._known_prefix(element):
                return "pair", label_key(leading)
        for number, model in enumerate(models):
            if (
                has_like_classes(model, element)
                and meaningful_classes(model)[:2] == meaningful_classes(element)[:2]
            ):
                return "like", number
        taken = set(element.parent.children) if element.parent else set()
        for number, model in enumerate(models):
            is_beside_its_like = any(
                isinstance(each, Element)
                and each is not element
                and each.tag == model.tag
                and each.attr("class") == model.attr("class")
                for each in taken
            )
            if has_like_classes(model, element) and model not in taken and not is_beside_its_like:
                return "like", number
        models.append(element)
        return "like", len(models) - 1

    def _of_group(self, members: dict[int, list[Element]], label: str | None, depth: int) -> Iterator[Column]:
        counts, model = {len(own) for own in members.values()}, next(iter(members.values()))[0]
        names = " ".join([*map(names_of, [model, *elements_above(model)[:1]]), (label or "").lower()])
        is_named_list = model.tag in ("a", "li", "span") and re.search(
            r"tag|categor|genre|labels|keyword", names
        )
        may_be_list = model.tag in ("a", "li") or meaningful_classes(model)
        is_short = all(
            len(text_of(each)) < 60 and len(list(each.stripped_strings)) < 3
            for own in members.values()
            for each in own
        )
        if max(counts) > 1 and is_short and ((len(counts) > 1 and may_be_list) or is_named_list):
            yield Column({number: own[0] for number, own in members.items()}, label, lists=dict(members))
            return
        for position in range(min(max(counts), 12)):
            cells = {number: own[position] for number, own in members.items() if position < len(own)}
            header = None if depth else header_of(next(iter(cells.values())))
            yield from self._within(cells, label or header, depth + 1)


def _merge_rare_labels(groups: dict[Any, dict[int, list[Element]]]) -> None:
    """A prefix such as "Sticky:" on a few titles looks like a label, but makes no new column."""
    for key in [key for key in groups if key[0] in ("label", "pair")]:
        model = next(iter(groups[key].values()))[0]
        for other, members in groups.items():
            is_usual = (
                other[0] == "like"
                and len(members) > len(groups[key])
                and not members.keys() & groups[key].keys()
            )
            if is_usual and has_like_classes(model, next(iter(members.values()))[0]):
                members.update(groups.pop(key))
                break


def _are_named_numbers(groups: dict[Any, dict[int, list[Element]]]) -> bool:
    """Under "Lines", neither the number of deletions nor that of insertions is the lines."""
    models = [next(iter(members.values()))[0] for members in groups.values()]
    names = {tuple(meaningful_classes(each)) for each in models}
    are_numbers = all(re.fullmatch(r"\s*[-+−]?\d+\s*", each.text) for each in models)
    return are_numbers and len(names) == len(models) > 1 and all(names)


def _icon_label(element: Element, icon_class: str) -> str:
    icon = children_of(element)[0]
    spoken = icon.attr("aria-label") or icon.attr("title") or ""
    if re.fullmatch(r"[^\W\d]+(?: [^\W\d]+)?", spoken):
        return spoken
    return re.sub(r"^(?:fa|bi|icon|ico|glyphicon|octicon|lucide|mdi)[-_]+", "", icon_class)


def _follows_words(element: Element) -> bool:
    """In "By: Ann in Kitchen", the label is not the second link's too."""
    before = element.previous_sibling
    return isinstance(before, Text) and bool(re.fullmatch(r"\s*(?:in|on|at|under|for)\s*", before.data))


def _has_content(element: Element) -> bool:
    return element.tag in ("td", "th") or bool(element.text.strip()) or element.tag == "time"


def _prefix_of(element: Element) -> str | None:
    """The label in "Size: large". A heading's "Re:" is none."""
    match = _INLINE_LABEL.match(element.text)
    link = element.closest("a")
    is_link_text = link is not None and link.text.strip() == element.text.strip()
    is_title = is_link_text or element.closest(ANY_HEADING) or element.select_one(ANY_HEADING)
    return match[1] if match and not is_title else None
