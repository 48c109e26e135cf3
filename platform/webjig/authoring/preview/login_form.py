"""Finding a site's login form, and the steps that fill it in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.draft import has_scripts
from webjig.authoring.learn.fetcher import PageFetcher
from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.learn.markup import elements_above, is_unseen
from webjig.authoring.preview.controls import CONTROLS, PASSWORD, control_selector, linked_url, says_sign_in
from webjig.authoring.preview.outline import Step
from webjig.authoring.trial.visitor import Target
from webjig.errors import UsageError
from webjig.page.text import text_of

_TYPED = "input:is(:not([type]), [type=text], [type=email], [type=tel], [type=number], [type=password])"
_USER = "input:is([type=email], [autocomplete~=username], [name*=user i], [name*=mail i], [name*=login i])"
_LOGIN_ADDRESS = re.compile(r"(?i)(?:log|sign)[-_]?(?:in|on)|auth|session")
_SUBMIT = "button:not([type=button], [type=reset]), input[type=submit], input[type=image]"


@dataclass(frozen=True)
class LoginField:
    label: str
    is_secret: bool


@dataclass(frozen=True)
class LoginPrompt:
    """What a person is asked, to sign in."""

    url: str
    fields: list[LoginField]


@dataclass(frozen=True)
class LoginForm:
    trial: TrialPage
    inputs: list[Element]  # none for HTTP authentication
    opener: Step | None = None  # the click that shows the form

    @property
    def _asks_password_later(self) -> bool:
        return not any(each.matches(PASSWORD) for each in self.inputs)

    def prompt(self) -> LoginPrompt:
        fields = [LoginField(self._label(each), each.matches(PASSWORD)) for each in self.inputs]
        later = [LoginField("Password", True)] * self._asks_password_later
        return LoginPrompt(self.trial.page.url, (fields or [LoginField("User name", False)]) + later)

    def _label(self, field: Element) -> str:
        labels = self.trial.page.tree.select("label[for]")
        label = next((own for own in labels if own.attr("for") == field.attr("id")), field.closest("label"))
        names = (text_of(label) if label else None, *map(field.attr, ("aria-label", "placeholder", "name")))
        return next(filter(None, names), "Password" if field.matches(PASSWORD) else "User name").strip(" :*")

    def http_steps(self, expressions: list[str]) -> list[Step] | None:
        """None if only a script can send it. Sent without one, such a form puts the password in the URL."""
        form, names = self.inputs[0].closest("form"), [each.attr("name") for each in self.inputs]
        is_posted = form is not None and (form.attr("method") or "").lower() == "post"
        if (
            not form
            or not is_posted
            or not all(names)
            or self._asks_password_later
            or self.trial.page.snapshot
        ):
            return None
        button = form.select_one(_SUBMIT)
        sender = button if button and button.attr("name") else form
        values = ", ".join(f"{name!r}: {own}" for name, own in zip(names, expressions, strict=True))
        css = control_selector(sender, self.trial, css_only=True)["css"]
        return [{"do": "open", "from_form": css, "form": f"{{{values}}}"}]

    def browser_steps(self, expressions: list[str]) -> list[Step]:
        fills: list[Step] = [
            {"do": "fill", **control_selector(field, self.trial), "value": own}
            for field, own in zip(self.inputs, expressions, strict=False)
        ]
        holder, enter = _holder_of(self.inputs[-1]), {"do": "press", "key": "Enter"}
        button = holder.select_one(_SUBMIT) or next(reversed(holder.select("button, [role=button]")), None)
        steps = [*filter(None, [self.opener]), *fills]
        steps.append({"do": "click", **control_selector(button, self.trial)} if button else enter)
        if self._asks_password_later:
            field = {"css": PASSWORD}
            steps += [{"do": "wait", **field}, {"do": "fill", **field, "value": expressions[-1]}, enter]
        return steps


def _holder_of(field: Element) -> Element:
    around = (each for each in elements_above(field) if each.select_one("button, [role=button]"))
    return field.closest("form") or next(around, field.closest("body") or field)


def _inputs_on(trial: TrialPage, is_login_page: bool) -> list[Element]:
    """Of the smallest form with a password: a form to register asks for more."""
    if trial.page.kind != "html":
        return []
    fields = trial.page.tree.select(PASSWORD) or trial.page.tree.select(_USER) * is_login_page
    forms = [
        [own for own in _holder_of(each).select(_TYPED) if own is each or not is_unseen(own)]
        for each in fields
    ]
    return min(forms, key=len, default=[])


def signed_out_keys(body: Mapping[str, Any]) -> dict[str, Any]:
    """For fetching pages as the template does, but as a stranger."""
    keys = {key: body[key] for key in ("headers", "encoding", "locale") if key in body}
    return keys | {"statuses": [401, 403]}


async def find_login_form(
    fetcher: PageFetcher, url: str, in_browser: bool, is_known: bool = False
) -> LoginForm:
    """On that page, or behind its link or button to sign in. With `is_known`, a form was found there before."""
    target = Target.of(url, None, in_browser)
    trial = await fetcher.fetch(target, False)
    if trial.page.status == 401 and "www-authenticate" in trial.page.headers:
        return LoginForm(trial, [])
    for uses_browser in [True] if in_browser else [False, *[True] * has_scripts(trial.page)]:
        trial = await fetcher.fetch(target, uses_browser)
        controls = trial.page.tree.select(CONTROLS) if trial.page.kind == "html" else []
        control = next(filter(says_sign_in, controls), None)
        link = control and linked_url(control, trial.page)
        if inputs := _inputs_on(trial, is_login_page=is_known):
            return LoginForm(trial, inputs)
        if link:
            behind = await fetcher.fetch(Target.of(link, None, uses_browser), uses_browser)
            if not _inputs_on(behind, True) and has_scripts(behind.page):
                behind = await fetcher.fetch(Target.of(link, None, True), True)
            if inputs := _inputs_on(behind, True):
                return LoginForm(behind, inputs)
        elif inputs := _inputs_on(trial, is_login_page=bool(control or _LOGIN_ADDRESS.search(url))):
            return LoginForm(trial, inputs)
        elif control and uses_browser:
            opener = {"do": "click", **control_selector(control, trial)}
            opened = await fetcher.fetch(target, True, [opener])
            if inputs := _inputs_on(opened, True):
                return LoginForm(opened, inputs, opener if opened.page.url == trial.page.url else None)
    raise UsageError(
        f"{target.name} has no form to sign in, and no link to one; give the login page's address"
    )
