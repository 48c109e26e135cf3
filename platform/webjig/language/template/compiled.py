"""A compiled template, and running it on a page. Neither needs a database."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from webjig.errors import StepError
from webjig.language.expressions import Expression
from webjig.language.records.pipeline import RecordPipeline
from webjig.language.records.values import as_text, copy_record
from webjig.language.runtime.context import Action, Context
from webjig.language.runtime.output import Output
from webjig.language.runtime.request import Request
from webjig.language.runtime.tab import Tab
from webjig.language.template.headers import checked_headers
from webjig.language.template.schema import TemplateSchema
from webjig.language.template.seeds import Seed
from webjig.language.template.step_compiler import TemplateInfo, located
from webjig.page.urls import without_userinfo


@dataclass(frozen=True)
class Login:
    url: Seed
    steps: Action
    check: Expression | None

    def address(self, params: Mapping[str, str]) -> str:
        return without_userinfo(next(self.url.urls(params)))


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    revision: int
    body: dict[str, Any]
    keys: TemplateSchema
    pattern: re.Pattern[str]
    seeds: list[Seed]
    links: str
    allow: list[re.Pattern[str]]
    deny: list[re.Pattern[str]]
    priorities: list[tuple[re.Pattern[str], int]]
    timezone: tzinfo
    headers: dict[str, str | Expression] | Expression
    auth: tuple[str | Expression, str | Expression] | None  # the user and the password
    login: Login | None
    blocked: Expression | None
    script: Action
    record_pipeline: RecordPipeline
    info: TemplateInfo

    @property
    def in_browser(self) -> bool:
        return self.keys.fetch == "browser"

    def context(self, tab: Tab, depth: int = 0, params: Mapping[str, str] | None = None) -> Context:
        return Context(
            tab,
            template=self.name,
            depth=depth,
            params=dict(params or {}),
            timezone=self.timezone,
            template_locale=self.keys.locale,
        )

    async def run(
        self,
        tab: Tab,
        request: Request | None = None,
        depth: int = 0,
        params: Mapping[str, str] | None = None,
        explain: bool = False,
        on_step: Callable[[str, Context], None] | None = None,
    ) -> Output:
        """Runs the script on the tab's page. `request` is the one that gave that page, after redirects."""
        page = tab.page
        request = request or Request(page.url)
        context = self.context(tab, depth, params)
        context.explain, context.on_step = explain, on_step
        if request.carried:
            context.record = copy_record(request.carried)
        try:
            await self.script(context)
        except StepError as error:
            context.report(error)
            if request.carried and not (context.emitted or context.output.links):
                context.reject(context.record, None, "the page that it was carried to failed")
        await self.record_pipeline.finish(context, page.url, page.fetched_at, request.key)
        return context.output

    def header_values(self, context: Context) -> dict[str, str]:
        """The template's headers, with placeholders for secrets."""
        try:
            if isinstance(self.headers, dict):
                return checked_headers(
                    {k: v if isinstance(v, str) else v(context) for k, v in self.headers.items()}
                )
            return checked_headers(self.headers(context))
        except StepError as error:
            raise located(error, "$.headers") from None

    def auth_values(self, context: Context) -> list[str]:
        """The user and the password, with placeholders for secrets; or nothing."""
        try:
            values = [part if isinstance(part, str) else part(context) for part in self.auth or ()]
            if any(value is None or isinstance(value, list | dict) for value in values):
                raise StepError("the user and the password must be text")
        except StepError as error:
            raise located(error, "$.auth") from None
        return [as_text(value) for value in values]
