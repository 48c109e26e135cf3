"""The request keys that `follow` and `open` share."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from pydantic import Field
from turbohtml import Element

from webjig.plugin import Compiler, Context, Page, Request, Step, StepError
from webjig.plugin.helpers import (
    Expression,
    checked_headers,
    crawlable,
    form_codec,
    json_bytes,
    origin_of,
    shown,
    text_of,
    userinfo_of,
)
from webjig_processors.forms import Form, form_body, overridden, read_form, url_encoded


class RequestStep(Step):
    reads_record = False

    xpath: str | None = Field(None, description="Links, or their `href`, as an XPath.")
    css: str | None = Field(None, description="Links, or their `href`, as a CSS selector.")
    url: str | None = Field(None, description="An expression: a URL, a list of them, or null for none.")
    from_form: str | None = Field(
        None,
        description="CSS for a form, submitted with its present values; or for the button that submits it.",
    )
    method: str | None = Field(
        None, description="The HTTP method. By default the form's, or POST if there is a body, or else GET."
    )
    form: str | None = Field(
        None, description="An expression that gives form values. They override `from_form`'s."
    )
    json_body: str | None = Field(None, alias="json", description="An expression that gives a JSON body.")
    headers: str | None = Field(None, description="An expression that gives an object of headers.")


class Requests:
    """Builds a step's requests on each page."""

    def __init__(self, step: RequestStep, compiler: Compiler) -> None:
        self._path, self._in_browser = compiler.path, compiler.browser
        self._secrets = compiler.info.secrets  # complete only once the whole template is compiled
        source, self.query = compiler.one_of(
            xpath=step.xpath, css=step.css, url=step.url, from_form=step.from_form
        )
        if step.json_body is not None and (step.form is not None or step.from_form is not None):
            compiler.fail("a request has a form or json, not both")
        if step.method is not None and not re.fullmatch("(?i)GET|POST|PUT|PATCH|DELETE", step.method):
            compiler.fail(f"must be GET, POST, PUT, PATCH or DELETE, not {step.method!r}", "method")
        self._method = step.method and step.method.upper()
        self._is_computed = source == "url"
        self._targets = self._compile_targets(source, compiler)

        def optional(code: str | None, key: str) -> Expression | None:
            return None if code is None else compiler.expression(code, key)

        self._form, self._json = optional(step.form, "form"), optional(step.json_body, "json")
        self._headers = optional(step.headers, "headers")

    def _compile_targets(self, source: str, compiler: Compiler) -> Callable[[Context], list[Any]]:
        if source == "url":
            if re.match(r"https?://|/", self.query):
                compiler.fail(f"this is an expression, so a URL needs quotes: \"'{self.query}'\"", "url")
            expression = compiler.expression(self.query, "url")
            return lambda context: found if isinstance(found := expression(context), list) else [found]
        if source == "from_form":
            forms = compiler.selector("css", self.query, source)
            return lambda context: [
                read_form(form, context.page)
                for form in context.select(forms, self._path)
                if type(form) is Element
            ]
        links = compiler.selector(source, self.query)
        return lambda context: [_href(match, context.page) for match in context.select(links, self._path)]

    def __call__(self, context: Context) -> list[Request]:
        """A link that leads to no page (mailto:, javascript:, none at all) gives no request."""
        requests = []
        for target in self._targets(context):
            href = target.action if isinstance(target, Form) else target
            if href is not None and not isinstance(href, str):
                raise StepError(f"{shown(href)} is not a URL")
            written = context.page.resolve(href) if href else None
            if written and (url := crawlable(written, self._in_browser, self._is_computed)):
                request = self._request(url, target if isinstance(target, Form) else None, context)
                requests.append(replace(request, userinfo=userinfo_of(written)))
        return requests

    def _request(self, url: str, form: Form | None, context: Context) -> Request:
        page = context.page
        method = self._method or (form.method if form else "POST" if self._form or self._json else "GET")
        headers: dict[str, str] = {}
        body = None
        if self._json:
            headers["content-type"], body = "application/json", json_bytes(self._json(context))
        elif form or self._form:
            pairs = overridden(form.pairs if form else [], self._form(context) if self._form else {})
            codec = form_codec(form.encoding if form else page.encoding if page.kind == "html" else "utf-8")
            if method == "GET":
                url, mark, fragment = url.partition("#")
                joined = f"{url}&" if "?" in url and not form else f"{url.partition('?')[0]}?"
                url = joined + url_encoded(pairs, codec) + mark + fragment
            else:
                headers["content-type"], body = form_body(pairs, form.enctype if form else "", codec)
        if form and method != "GET":  # guards against forgery look for these
            origin = origin_of(page.url)
            referer = page.url.partition("#")[0] if origin_of(url) == origin else f"{origin}/"
            headers |= {"origin": origin, "referer": referer}
        if self._headers:
            headers |= checked_headers(self._headers(context))
        return Request(
            url, method, body, headers or None, None, context.template, tuple(sorted(self._secrets))
        )


def _href(match: Any, page: Page) -> Any:
    if not isinstance(match, Element):
        return match
    href = match.attr("href") or match.attr("src")
    if href or page.kind == "xml":
        return href or text_of(match)
    link = match.select_one("a[href]") or match.closest("a[href]")
    return link.attr("href") if link else None
