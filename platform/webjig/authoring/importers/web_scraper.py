"""Web Scraper's (webscraper.io) sitemaps.

A sitemap tells pages apart by the link that led to them, and not by their URLs. So it becomes one
template, and each `follow` carries the name of its link for the next page to go by.
"""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from webjig.authoring.importers.css import under, with_attribute
from webjig.page.selectors import selector

Selector = dict[str, Any]
Step = dict[str, Any]
ROOT, LED_BY, PARENT = "_root", "_led_by", "_parent_"
EMIT = {"do": "emit"}
_VALUES = ("Text", "HTML", "Image", "ElementAttribute", "Group")
_ELEMENTS = ("Element", "ElementScroll", "ElementClick")
_LINKS = ("Link", "PopupLink")


def from_web_scraper(sitemap: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    seeds = sitemap.get("startUrl") or []
    conversion = _Conversion(sitemap["selectors"], notes)
    script = conversion.script()
    template = {
        "name": sitemap.get("_id") or "imported",
        "url_pattern": ".",
        "seeds": [seeds] if isinstance(seeds, str) else seeds,
    }
    if not conversion.needs_browser:
        notes.append(
            'Web Scraper uses a browser; if the site\'s scripts make its data, add "fetch": "browser"'
        )
    notes += [
        f"{key} has no equivalent"
        for key in sitemap.keys() - {"_id", "startUrl", "selectors"}
        if sitemap[key]
    ]
    return (
        template
        | ({"fetch": "browser"} if conversion.needs_browser else {})
        | {"max_depth": 20, "links": "none", "script": script}
    )


def _kind(own: Selector) -> str:
    return str(own["type"]).removeprefix("Selector")


def _is_multiple(own: Selector) -> bool:
    return own.get("multiple") is True or own.get("multipleType") == "multipleRecords"


def _source(css: str, attribute: str | None = None) -> dict[str, str]:
    if css == PARENT:
        return {"xpath": f"./@{attribute}" if attribute else "."}
    return {"css": with_attribute(css, attribute) if attribute else css}


@dataclass(frozen=True)
class _Place:
    """Where a selector stands in the sitemap."""

    stage: str  # the link that led to the page
    path: tuple[str, ...]  # the selectors above it on this page
    in_loop: bool = False
    within: tuple[str, ...] = ()  # the CSS of the single Elements between it and the page or the loop's item

    def css(self, own: str) -> str:
        """From the page, or the loop's item."""
        parts = [part for part in (*self.within, own) if part != PARENT]
        return reduce(under, [":scope"] * self.in_loop + parts) if parts else PARENT

    def loop(self, own: str, steps: list[Step], is_multiple: bool = True) -> Step:
        """Over that selector's matches inside the first match of each single Element above it."""
        css = replace(self, in_loop=self.in_loop or bool(self.within), within=()).css(own)
        loop = {"do": "loop", **_source(css), **({} if is_multiple else {"max": 1}), "steps": steps}
        if self.within:
            return replace(self, within=self.within[:-1]).loop(self.within[-1], [loop], is_multiple=False)
        return loop


@dataclass
class _Parts:
    """The steps for one page or item, in the order in which they run."""

    actions: list[Step] = field(default_factory=list)
    paging: list[Step] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    branches: list[Step] = field(default_factory=list)


class _Conversion:
    def __init__(self, selectors: list[Selector], notes: list[str]) -> None:
        self._notes, self.needs_browser = notes, False
        self._all = [own for own in selectors if self._is_usable(own)]
        self._stages: list[str] = [ROOT]
        known = {ROOT, *(own["id"] for own in selectors)}
        notes += [
            f"{own['id']} and what is under it are left out: it has no parent among the selectors"
            for own in self._all
            if not known.intersection(own["parentSelectors"]) - {own["id"]}
        ]

    def _is_usable(self, own: Selector) -> bool:
        if not own["id"]:
            self._notes.append(f"a selector with no id is left out: {own.get('selector')!r}")
            return False
        if _kind(own) not in (*_VALUES, *_ELEMENTS, *_LINKS, "Table", "Pagination"):
            hint = "; a sitemap.xml can be a seed" * ("Sitemap" in _kind(own))
            self._notes.append(
                f"{own['id']} and what is under it are left out: {own['type']} has no equivalent{hint}"
            )
            return False
        try:
            selector("css", own["selector"])
        except ValueError as error:
            self._notes.append(f"{own['id']} and what is under it are left out: {error}")
            return False
        if own.get("delay") not in (None, "", 0, "0"):
            self._notes.append(f"{own['id']}: delay has no equivalent; see the step wait, and --delay")
        return True

    def _under(self, parent: str) -> list[Selector]:
        return [own for own in self._all if parent in own["parentSelectors"]]

    def _is_pager(self, own: Selector, parent: str) -> bool:
        """An older sitemap has a link that is its own parent, and leads to what its page has."""
        if _kind(own) == "Pagination":
            return True
        return (
            _kind(own) in _LINKS
            and own["id"] in own["parentSelectors"]
            and self._under(own["id"]) == self._under(parent)
        )

    def script(self) -> list[Step]:
        by_stage = {}
        for stage in self._stages:  # it grows as links are met
            by_stage[stage] = self._steps(_Place(stage, (stage,)))
        if len(by_stage) == 1:
            return by_stage[ROOT]
        script: list[Step] = [{"do": "run-script", "code": f"led_by = record.pop('{LED_BY}', '{ROOT}')"}]
        return script + [
            {"do": "if", "test": f"led_by == {stage!r}", "steps": steps} for stage, steps in by_stage.items()
        ]

    def _steps(self, place: _Place) -> list[Step]:
        """For what is under the last selector of the place's path."""
        self._add_children(place, parts := _Parts())
        extract = [{"do": "extract", "fields": parts.fields}] * bool(parts.fields)
        return [*parts.actions, *parts.paging, *extract, *(parts.branches or [EMIT])]

    def _add_children(self, place: _Place, parts: _Parts) -> None:
        parent = place.path[-1]
        pagers = [own for own in self._under(parent) if self._is_pager(own, parent)]
        children = [*self._under(parent), *(own for pager in pagers for own in self._under(pager["id"]))]
        for own in {own["id"]: own for own in children if own not in pagers}.values():
            self._add(own, place, parts)
        for pager in pagers:
            self._add_paging(pager, place, parts)

    def _add(self, own: Selector, place: _Place, parts: _Parts) -> None:
        kind, name, css = _kind(own), own["id"], own["selector"]
        if kind in _ELEMENTS:
            parts.actions += self._actions(own, place)
            path = (*place.path, name)
            if name in place.path:
                self._notes.append(
                    f"{name}: an element that is its own parent has no equivalent, so one level is read"
                )
            elif _is_multiple(own):
                parts.branches.append(place.loop(css, self._steps(_Place(place.stage, path, in_loop=True))))
            else:
                self._add_children(replace(place, path=path, within=(*place.within, css)), parts)
        elif kind == "Table":
            parts.branches.append(place.loop(css, self._table(own), own.get("multiple") is not False))
        elif kind in _LINKS and self._under(name):
            parts.branches.append(place.loop(css, self._link(own, place.stage), _is_multiple(own)))
        elif _is_multiple(own) and kind != "Group":
            parts.branches.append(
                place.loop(css, [{"do": "extract", "fields": self._fields(own, PARENT)}, EMIT])
            )
        else:
            parts.fields |= self._fields(own, place.css(css))

    def _fields(self, own: Selector, css: str) -> dict[str, Any]:
        kind, name, absolute = _kind(own), own["id"], {"then": "abs_url(value)"}
        if kind in _LINKS:
            return {name: _source(css), f"{name}-href": _source(css, "href") | absolute}
        if kind == "Image":
            return {f"{name}-src": _source(css, "src") | absolute}
        attribute = own.get("extractAttribute") or None
        if kind == "Group" and attribute:
            both = {name: _source(PARENT), f"{name}-{attribute}": _source(PARENT, attribute)}
            return {name: {**_source(css), "all": True, "fields": both}}
        spec: dict[str, Any] = {**_source(css, attribute)}
        if kind == "Group" or own.get("multipleType") in ("multipleColumns", "singleColumnWithSeparator"):
            spec["all"] = True
        if kind == "HTML":
            spec["format"] = "html"
            self._notes.append(f"{name}: the markup includes the element's own tags")
        if regex := own.get("regex"):  # Web Scraper takes the whole match
            spec["regex"] = f"({regex})" if "(" in regex else regex
        return {name: spec}

    def _link(self, own: Selector, stage: str) -> list[Step]:
        name = own["id"]
        self._stages += [name] * (name not in self._stages)
        if _kind(own) == "PopupLink" or own.get("linkType") not in (None, "linkFromHref"):
            self._notes.append(
                f"{name}: a link that a script opens has no equivalent, so its href is followed"
            )
        # A link that leads on to itself would carry ever other values, and never be seen as a repeat.
        fields = ({} if name == stage else self._fields(own, PARENT)) | {LED_BY: {"expr": repr(name)}}
        return [{"do": "extract", "fields": fields}, {"do": "follow", "xpath": ".", "carry": True}]

    def _table(self, own: Selector) -> list[Step]:
        """The steps for one table. Web Scraper pairs a row's cells with the header's by position."""
        columns = {
            column.get("name") or column["header"]: {
                "expr": f"row.get({' '.join(column['header'].split())!r})"
            }
            for column in own["columns"]
            if column.get("extract", True)
        }
        steps = [{"do": "extract", "fields": columns}, EMIT]
        header, rows = own.get("tableHeaderRowSelector"), own.get("tableDataRowSelector")
        if not (header or rows):
            return [{"do": "loop", "over": "table(':scope')", "as": "row", "steps": steps}]
        cells = under(under(":scope", header or "thead tr"), "td, th")
        row = {"do": "set-var", "name": "row", "value": "dict(zip(headers, css_all(':scope > *')))"}
        return [
            {"do": "set-var", "name": "headers", "value": f"css_all({cells!r})"},
            {"do": "loop", "css": under(":scope", rows or "tbody tr"), "steps": [row, *steps]},
        ]

    def _actions(self, own: Selector, place: _Place) -> list[Step]:
        if _kind(own) == "ElementScroll" or own.get("scroll"):
            self.needs_browser = True
            return [{"do": "scroll", "until": "end"}]
        if _kind(own) == "ElementClick":
            return self._clicks(own, place.css(own["clickElementSelector"]), own.get("clickType"))
        return []

    def _clicks(self, own: Selector, css: str, how: str | None) -> list[Step]:
        self.needs_browser = True
        self._notes.append(
            f"{own['id']}: the page is read after all the clicks, so what a click replaces is not"
        )
        if how == "clickMore":
            return [{"do": "click", **_source(css), "until": "end"}]
        return [{"do": "loop", **_source(css), "steps": [{"do": "click", "xpath": ".", "optional": True}]}]

    def _add_paging(self, pager: Selector, place: _Place, parts: _Parts) -> None:
        how, css = pager.get("paginationType", "auto"), place.css(pager["selector"])
        if how.startswith("click"):
            parts.actions += self._clicks(pager, css, how)
            return
        if how not in ("auto", "linkFromHref"):
            self._notes.append(f"{pager['id']}: {how} has no equivalent, so its href is followed")
        follow = {"do": "follow", **_source(css), "same_depth": True}
        if place.stage == ROOT:
            parts.paging.append(follow)
        else:
            mark = {"do": "extract", "fields": {LED_BY: {"expr": repr(place.stage)}}}
            parts.paging.append({"do": "loop", "over": "[1]", "steps": [mark, follow | {"carry": True}]})
