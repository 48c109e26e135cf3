"""What has been learnt so far, and the template that it makes."""

import re
from dataclasses import dataclass, field
from typing import Any

from webjig.authoring.learn.fields.trial_page import EMIT, Spec, TrialPage, extract_step, read
from webjig.errors import WebjigError
from webjig.page.page import Page
from webjig.page.urls import host_of

Record = dict[str, Any]
_MOST_ROWS_READ, _SECONDS_FOR_NEXT_PAGE = 500, 4


class NotFound(WebjigError):
    """The page does not show what was asked for."""


@dataclass
class Draft:
    page_fields: dict[str, Spec] = field(default_factory=dict)
    loop: Spec | None = None  # the selector of a list's items
    item_fields: dict[str, Spec] = field(default_factory=dict)
    page_type: str | None = None  # "article" or "product", if fields read the variable of that name
    is_guarded: bool = False  # pages of another type give no record
    record_test: str | None = None  # an expression; a page on which it is false gives no record
    next_url: str | None = None  # an expression
    load_steps: list[Spec] = field(default_factory=list)  # what a browser does to show the whole list
    next_button: Spec | None = None  # what a browser clicks to replace the list with its next page
    score: float = 0.0  # of a detected list
    rivals: dict[str, Spec] = field(
        default_factory=dict
    )  # by field: a place that may be the right one instead
    doubts: dict[str, str] = field(default_factory=dict)  # by field: why it may be wrong
    notes: list[str] = field(default_factory=list)

    @property
    def fields(self) -> dict[str, Spec]:
        return self.page_fields | self.item_fields

    def items_on(self, trial: TrialPage) -> list[TrialPage]:
        return [trial.at(item) for item in trial.select(self.loop)[:_MOST_ROWS_READ]] if self.loop else []

    def records_on(self, trial: TrialPage) -> list[Record]:
        found = trial.read({"expr": f"[{self.page_type}()]"})[0] if self.page_type else None
        shared = {
            name: (found or {}).get(key[1]) if (key := self._content_key(spec)) else trial.read(spec)
            for name, spec in self.page_fields.items()
        }
        if not self.loop:
            return [shared]
        items = self.items_on(trial)
        columns = {name: read(spec, items) for name, spec in self.item_fields.items()}
        return [shared | {name: own[number] for name, own in columns.items()} for number in range(len(items))]

    def _content_key(self, spec: Spec) -> re.Match[str] | None:
        return re.fullmatch(rf"{self.page_type}\.get\('(\w+)'\)", spec.get("expr", ""))

    def turning_steps(self, button: Spec) -> list[Spec]:
        """They note the items, click, and wait for others, which may come after the page seems settled."""
        assert self.loop
        ((language, query),) = self.loop.items()
        shown = f"{language}_all({query!r})"
        is_turned = f"{shown} not in [[], previous]"
        wait = {"do": "wait", "until": is_turned, "timeout": _SECONDS_FOR_NEXT_PAGE, "optional": True}
        wait["while_busy"] = True
        ((language, query),) = button.items()
        enabled = query + (":not([disabled])" if language == "css" else "[not(@disabled)]")
        click = {"do": "click", **button, "optional": True}
        return [
            {"do": "set-var", "name": "previous", "value": shown},
            {"do": "if", "test": f"{language}_all({enabled!r})", "steps": [click, wait]},
        ]

    def script(self, ending: list[Spec] | None = None) -> list[Spec]:
        """`ending` is what is done with each record."""
        ending, steps = ending or [EMIT], list(self.load_steps)
        if self.page_type:
            steps.append({"do": "set-var", "name": self.page_type, "value": f"{self.page_type}() or {{}}"})
        steps += [extract_step(self.page_fields)] * bool(self.page_fields)
        if self.record_test:
            ending = [{"do": "if", "test": self.record_test, "steps": ending}]
        if not self.loop:
            guard = {"do": "if", "test": f"page_type() == {self.page_type!r}", "steps": [*steps, *ending]}
            return [guard] if self.is_guarded else [*steps, *ending]
        loop = {"do": "loop", **self.loop, "steps": [extract_step(self.item_fields), *ending]}
        if self.next_button:
            remember, turn = self.turning_steps(self.next_button)
            has_changed = f"{remember['value']} != previous"
            each_page = {"do": "loop", "while": has_changed, "steps": [remember, loop, turn]}
            return [*steps, remember | {"value": "null"}, each_page]
        follow = {"do": "follow", "url": self.next_url, "same_depth": True}
        return [*steps, loop, *[follow] * bool(self.next_url)]


def name_for(url: str) -> str:
    host = host_of(url).removeprefix("www.")
    return re.sub(r"\W+", "-", host.rpartition(".")[0]) if re.search("[a-z]\\.", host) else "site"


def has_scripts(page: Page) -> bool:
    return page.kind == "html" and page.tree.select_one("script:not([type*=json])") is not None
