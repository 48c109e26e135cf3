"""Web Scraper's (webscraper.io) sitemaps.

A sitemap tells pages apart by the link that led to them, and not by their URLs. So it becomes one
template, and each `follow` carries the name of its link for the next page to go by.
"""

import re
from typing import Any

from webjig.page.selectors import selector

Selector = dict[str, Any]
Step = dict[str, Any]
ROOT, LED_BY = "_root", "_led_by"
EMIT = {"do": "emit"}
_VALUES = ("Text", "HTML", "Image", "ElementAttribute", "Group")
_ELEMENTS = ("Element", "ElementScroll", "ElementClick")
_LINKS = ("Link", "PopupLink")
_MOST_CLICKS = 200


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
    if css == "_parent_":
        return {"xpath": f"./@{attribute}" if attribute else "."}
    return {
        "css": ", ".join(f"{part}::attr({attribute})" for part in re.split(r",\s*(?![^(]*\))", css))
        if attribute
        else css
    }


class _Conversion:
    def __init__(self, selectors: list[Selector], notes: list[str]) -> None:
        self._notes, self.needs_browser = notes, False
        self._all = [own for own in selectors if self._is_usable(own)]
        self._stages: list[str] = [ROOT]

    def _is_usable(self, own: Selector) -> bool:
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
            by_stage[stage] = self._steps(stage, stage, (stage,))
        if len(by_stage) == 1:
            return by_stage[ROOT]
        script: list[Step] = [{"do": "run-script", "code": f"led_by = record.pop('{LED_BY}', '{ROOT}')"}]
        return script + [
            {"do": "if", "test": f"led_by == {stage!r}", "steps": steps} for stage, steps in by_stage.items()
        ]

    def _steps(self, parent: str, stage: str, path: tuple[str, ...]) -> list[Step]:
        """For what is under that selector. `stage` is the link that led to the page."""
        pagers = [own for own in self._under(parent) if self._is_pager(own, parent)]
        children = [*self._under(parent), *(own for pager in pagers for own in self._under(pager["id"]))]
        children = list({own["id"]: own for own in children if own not in pagers}.values())
        fields: dict[str, Any] = {}
        before: list[Step] = []
        branches: list[Step] = []
        for own in children:
            self._add(own, "", stage, path, fields, before, branches)
        paging = [step for pager in pagers for step in self._paging(pager, stage, before)]
        extract = [{"do": "extract", "fields": fields}] * bool(fields)
        return [*before, *paging, *extract, *(branches or [EMIT])]

    def _add(
        self,
        own: Selector,
        within: str,
        stage: str,
        path: tuple[str, ...],
        fields: dict[str, Any],
        before: list[Step],
        branches: list[Step],
    ) -> None:
        kind, name = _kind(own), own["id"]
        css = (
            (within or own["selector"])
            if own["selector"] == "_parent_"
            else f"{within} {own['selector']}".strip()
        )
        if kind in _ELEMENTS:
            before += self._actions(own)
            if name in path:
                self._notes.append(
                    f"{name}: an element that is its own parent has no equivalent, so one level is read"
                )
            elif _is_multiple(own):
                branches.append(
                    {"do": "loop", **_source(css), "steps": self._steps(name, stage, (*path, name))}
                )
            else:
                for inner in self._under(name):
                    self._add(inner, css, stage, (*path, name), fields, before, branches)
        elif kind == "Table":
            branches.append(self._table(own, css))
        elif kind in _LINKS and self._under(name):
            branches.append(self._link(own, css, stage))
        elif _is_multiple(own) and kind != "Group":
            branches.append(
                {
                    "do": "loop",
                    **_source(css),
                    "steps": [{"do": "extract", "fields": self._fields(own, "_parent_")}, EMIT],
                }
            )
        else:
            fields |= self._fields(own, css)

    def _fields(self, own: Selector, css: str) -> dict[str, Any]:
        kind, name, absolute = _kind(own), own["id"], {"then": "abs_url(value)"}
        if kind in _LINKS:
            return {name: _source(css), f"{name}-href": _source(css, "href") | absolute}
        if kind == "Image":
            return {f"{name}-src": _source(css, "src") | absolute}
        spec: dict[str, Any] = {**_source(css, own.get("extractAttribute") or None)}
        if kind == "Group" or own.get("multipleType") in ("multipleColumns", "singleColumnWithSeparator"):
            spec["all"] = True
        if kind == "HTML":
            spec["format"] = "html"
            self._notes.append(f"{name}: the markup includes the element's own tags")
        if regex := own.get("regex"):  # Web Scraper takes the whole match
            spec["regex"] = f"({regex})" if "(" in regex else regex
        return {name: spec}

    def _link(self, own: Selector, css: str, stage: str) -> Step:
        name = own["id"]
        self._stages += [name] * (name not in self._stages)
        if _kind(own) == "PopupLink" or own.get("linkType") not in (None, "linkFromHref"):
            self._notes.append(
                f"{name}: a link that a script opens has no equivalent, so its href is followed"
            )
        # A link that leads on to itself would carry ever other values, and never be seen as a repeat.
        fields = ({} if name == stage else self._fields(own, "_parent_")) | {LED_BY: {"expr": repr(name)}}
        steps = [{"do": "extract", "fields": fields}, {"do": "follow", "xpath": ".", "carry": True}]
        return {"do": "loop", **_source(css), **({} if _is_multiple(own) else {"max": 1}), "steps": steps}

    def _table(self, own: Selector, css: str) -> Step:
        columns = {
            column["name"]: {"expr": f"row.get({column['header']!r})"}
            for column in own["columns"]
            if column.get("extract", True)
        }
        return {
            "do": "loop",
            "over": f"table({css!r})",
            "as": "row",
            "steps": [{"do": "extract", "fields": columns}, EMIT],
        }

    def _actions(self, own: Selector) -> list[Step]:
        if _kind(own) == "ElementScroll" or own.get("scroll"):
            self.needs_browser = True
            return [{"do": "scroll", "until": "end"}]
        return (
            self._clicks(own, own["clickElementSelector"], own.get("clickType"))
            if _kind(own) == "ElementClick"
            else []
        )

    def _clicks(self, own: Selector, css: str, how: str | None) -> list[Step]:
        self.needs_browser = True
        self._notes.append(
            f"{own['id']}: the page is read after all the clicks, so what a click replaces is not"
        )
        if how != "clickMore":
            return [{"do": "loop", "css": css, "steps": [{"do": "click", "xpath": ".", "optional": True}]}]
        click = {"do": "click", "css": css, "optional": True}
        return [{"do": "loop", "while": f"css({css!r}) != null", "max": _MOST_CLICKS, "steps": [click]}]

    def _paging(self, pager: Selector, stage: str, before: list[Step]) -> list[Step]:
        how = pager.get("paginationType", "auto")
        if how.startswith("click"):
            before += self._clicks(pager, pager["selector"], how)
            return []
        if how not in ("auto", "linkFromHref"):
            self._notes.append(f"{pager['id']}: {how} has no equivalent, so its href is followed")
        follow = {"do": "follow", "css": pager["selector"], "same_depth": True}
        if stage == ROOT:
            return [follow]
        mark = {"do": "extract", "fields": {LED_BY: {"expr": repr(stage)}}}
        return [{"do": "loop", "over": "[1]", "steps": [mark, follow | {"carry": True}]}]
