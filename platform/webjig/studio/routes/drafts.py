"""Changes to a template that is being written which need no kept page: its layout, passwords and login."""

import re
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from webjig import limits
from webjig.authoring.preview import worker
from webjig.authoring.preview.login_form import LoginPrompt
from webjig.authoring.preview.outline import Picked
from webjig.authoring.preview.passwords import with_secrets
from webjig.errors import WebjigError
from webjig.language.parsing.json_comments import with_comments_of
from webjig.language.records.values import well_formed
from webjig.studio.context import INTERNAL, Body, Here, Studio, Text, object_of
from webjig.studio.routes.authoring import Ticket, checked_body, new_template, web_address

router = APIRouter(tags=["authoring", INTERNAL])


class LayoutRequest(BaseModel):
    value: dict[str, Any]
    like: str = Field("", description="Earlier JSON text, whose comments are kept.")


@dataclass(frozen=True)
class LaidOut:
    text: str


class PasswordsRequest(BaseModel):
    templates: list[Body]


@dataclass(frozen=True)
class WithoutPasswords:
    templates: list[dict[str, Any]]
    secrets: list[str]  # the names of the new ones


class LoginFormRequest(BaseModel):
    url: Text = Field(description="A page with a login form, or with a link to one.")
    template: Body | None = Field(None, description="Else a new one.")
    in_browser: bool = Field(False, description="For a new template.")
    ticket: Ticket = None


class TypedValue(BaseModel):
    value: Text
    is_secret: bool


class LoginRequest(LoginFormRequest):
    url: Text = Field(description="The page to read once signed in.")
    form_url: Text
    values: list[TypedValue] = Field(max_length=20, description="One for each field of the form.")


class _NewSecrets:
    """Each gets a new name, so that no password in use is overwritten."""

    def __init__(self, studio: Studio, template: str) -> None:
        self._secrets = studio.manager.secrets
        self._stem = re.sub(r"[^A-Za-z0-9]+", "_", f"{template[:100]}_password").lstrip("_")
        self.names: dict[str, str] = {}  # by value

    def store(self, value: str) -> str:
        if value not in self.names:
            taken = {each.name.lower() for each in self._secrets.list()}
            names = (self._stem + f"_{n}" * (n > 1) for n in range(1, len(taken) + 2))
            name = next(own for own in names if own.lower() not in taken)
            self.names[value] = self._secrets.set(name, value).name
        return self.names[value]

    def remove_all(self) -> None:
        for name in self.names.values():
            self._secrets.remove(name)


@router.post("/layouts")
def lay_out(layout: LayoutRequest) -> LaidOut:
    """JSON text for the editor."""
    return LaidOut(well_formed(with_comments_of(layout.like, object_of(layout.value))))


@router.post("/passwords")
def move_passwords(studio: Here, request: PasswordsRequest) -> WithoutPasswords:
    """Stores each password that is written in the templates as a secret, and gives them with `secret()` there."""
    bodies = [object_of(template) for template in request.templates]
    names = [checked_body(studio, body)["name"] for body in bodies]
    new = _NewSecrets(studio, "".join(names[:1]))
    return WithoutPasswords([with_secrets(body, new.store) for body in bodies], list(new.names.values()))


def _body_of(studio: Studio, request: LoginFormRequest) -> dict[str, Any]:
    return checked_body(
        studio, request.template or new_template(studio, web_address(request.url), request.in_browser)
    )


@router.post("/login-forms")
def find_login_form(studio: Here, request: LoginFormRequest) -> LoginPrompt:
    seconds, url = limits.PAGE_SECONDS + studio.settings.timeout, web_address(request.url)
    return studio.process_pool.call(
        seconds, worker.ask_login, _body_of(studio, request), url, studio.settings, ticket=request.ticket
    )


@router.post("/logins")
def sign_in(studio: Here, request: LoginRequest) -> Picked:
    """Signs in, and gives the template with a `login` that does the same. Its password is stored as a secret."""
    body = _body_of(studio, request)
    new = _NewSecrets(studio, body["name"])
    try:
        return studio.process_pool.call(
            limits.PAGE_SECONDS + studio.settings.timeout,
            worker.try_login,
            body,
            web_address(request.url),
            web_address(request.form_url),
            [
                f"secret({new.store(own.value)!r})" if own.is_secret else repr(own.value)
                for own in request.values
            ],
            studio.settings,
            ticket=request.ticket,
        )
    except WebjigError:
        new.remove_all()
        raise
