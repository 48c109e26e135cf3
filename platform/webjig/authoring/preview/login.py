"""Making a template's `login` from what a person has typed, and trying it on the site."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from webjig.authoring.learn.draft import has_scripts
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.preview.controls import PASSWORD, linked_url, says_sign_in, sign_out_control
from webjig.authoring.preview.login_form import LoginForm, LoginPrompt, find_login_form, signed_out_keys
from webjig.authoring.preview.outline import Picked, Step
from webjig.authoring.preview.start_page import seed_for
from webjig.authoring.trial.visitor import Target, Visitor
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, WebjigError
from webjig.language.template.compile import compile_template
from webjig.page.page import Page
from webjig.page.urls import path_of

_REFUSED = "the site did not accept that: it still asks you to sign in"


async def login_prompt(body: dict[str, Any], url: str, settings: Settings) -> LoginPrompt:
    async with PageFetcher(signed_out_keys(body), settings, [url]) as fetcher:
        return (await find_login_form(fetcher, url, body.get("fetch") == "browser")).prompt()


async def add_login(
    body: dict[str, Any], url: str, form_url: str, expressions: Sequence[str], settings: Settings
) -> Picked:
    """`url` is the page to see once signed in, and `expressions` give a value for each field of the prompt."""
    body = {key: value for key, value in body.items() if key not in ("login", "auth")}
    in_browser, before = body.get("fetch") == "browser", None
    async with PageFetcher(signed_out_keys(body), settings, [url, form_url]) as fetcher:
        form = await find_login_form(fetcher, form_url, in_browser, is_known=True)
        with suppress(WebjigError):  # some sites hide such a page as 404
            in_browser = in_browser or form.trial.page.snapshot is not None
            before = (await fetcher.fetch(Target.of(url, None, in_browser), in_browser)).page
    if len(expressions) != len(form.prompt().fields):
        raise UsageError("the login form has changed; start again")
    if not form.inputs:
        auth = {"user": {"expr": expressions[0]}, "password": {"expr": expressions[1]}}
        async with PageFetcher(signed_out_keys(body) | {"auth": auth}, settings, [url]) as fetcher:
            if (await fetcher.fetch(Target.of(url, None, False), False)).page.status == 401:
                raise WebjigError(_REFUSED)
        return Picked(_before_script(body, {"auth": auth}), "Signed in.", url=url)
    attempts: list[tuple[dict[str, Any], list[Step]]] = []
    if steps := form.http_steps(list(expressions)):
        attempts.append(({}, steps))
    if not steps or has_scripts(form.trial.page):
        attempts.append(({"fetch": "browser"}, form.browser_steps(list(expressions))))
    for keys, steps in attempts:
        after = await _signed_in_page(body | keys, form, steps, url, settings)
        if after and (check := _check(before, form.trial.page, after)) is not None:
            login = {"url": seed_for(form.trial.page.url), "steps": steps} | (
                {"check": check} if check else {}
            )
            return _with_login(body | keys, login, url, after)
    raise WebjigError(_REFUSED)


async def _signed_in_page(
    body: dict[str, Any], form: LoginForm, steps: list[Step], url: str, settings: Settings
) -> Page | None:
    """The page at `url`; or, if that is the form's, the one that signing in leads to."""
    keys = signed_out_keys(body) | {key: body[key] for key in ("fetch",) if key in body}
    template = compile_template(keys | {"name": "login", "url_pattern": ".", "script": steps})
    start, wanted = (Target.of(own, None, template.in_browser) for own in (form.trial.page.url, url))
    async with Visitor(template, settings, {}, [start.address, wanted.address]) as visitor:
        output, recording = await visitor.run(start)
        if any(problem.kind == "error" for problem in output.problems):
            return None
        if wanted.address == start.address and recording.pages[-1].url != start.address:
            return recording.pages[-1]
        async with visitor.tab(wanted) as tab:
            page: Page = tab.page
            return page


def _has(page: Page | None, css: str) -> bool:
    return page is not None and page.kind == "html" and page.tree.select_one(css) is not None


def _link_css(url: str) -> str | None:
    path = path_of(url).partition("?")[0].strip("/")
    return f'a[href*="{path.rpartition("/")[2]}"]' if re.fullmatch(r"[\w./-]{3,}", path) else None


def _check(before: Page | None, form_page: Page, after: Page) -> str | None:
    """An expression that is false only on a signed-out page; "" if none is found. None if `after` is one."""
    links = before.tree.select("a[href]") if before and before.kind == "html" else []
    urls = [url for link in links if before and says_sign_in(link) and (url := linked_url(link, before))]
    signs = [PASSWORD, *filter(None, map(_link_css, urls[:1]))]
    gone = [css for css in signs if not _has(after, css)]
    leaving = sign_out_control(after)
    was_refused = before is None or before.status >= 400
    has_changed = any(_has(before, css) for css in gone) or (
        before and before.url == form_page.url != after.url
    )
    if after.status >= 400 or not (leaving or has_changed or (was_refused and gone)):
        return None
    if _has(after, PASSWORD) and not leaving:
        return None
    leaving_css = _link_css(url) if leaving and (url := linked_url(leaving, after)) else None
    tests = [f"css({leaving_css!r}) != null"] if leaving_css else []
    return " or ".join([*tests, f"css({', '.join(gone)!r}) == null"]) if gone else ""


def _with_login(body: dict[str, Any], login: dict[str, Any], url: str, after: Page) -> Picked:
    keys: dict[str, Any] = {"login": login}
    if (leaving := sign_out_control(after)) and (exit_url := linked_url(leaving, after)):
        denied = re.escape(path_of(exit_url).partition("&")[0])  # following it would end the session
        keys["deny"] = list(dict.fromkeys([*body.get("deny", ()), denied]))
    shown = after.url if seed_for(url) == login["url"] else url
    return Picked(_before_script(body, keys), "Signed in. A crawl will sign in by itself.", url=shown)


def _before_script(body: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in body.items() if key != "script"} | keys | {"script": body["script"]}
