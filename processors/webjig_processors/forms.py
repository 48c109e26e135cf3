"""Submitting a form as a browser does."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from turbohtml import Element

from webjig.plugin import Page, StepError
from webjig.plugin.helpers import as_text, shown

Pairs = list[tuple[str, str]]


@dataclass
class Form:
    action: str
    method: str
    is_multipart: bool
    pairs: Pairs


def read_form(element: Element, page: Page) -> Form:
    """The form with its present values. Given one of its buttons, the form as that button submits it."""
    form = element.closest("form") or element.select_one("form")
    if form is None:
        raise StepError(f"from_form selects a <{element.tag}>, which is neither a form nor in one")
    pairs = page.as_filled(form).form_data()
    kind = (element.attr("type") or ("submit" if element.tag == "button" else "")).lower()
    button = element if kind in ("submit", "image") else None
    if button and (name := button.attr("name")):
        pairs += (
            [(f"{name}.x", "0"), (f"{name}.y", "0")]
            if kind == "image"
            else [(name, button.attr("value") or "")]
        )

    def setting(name: str) -> str:
        return ((button.attr(f"form{name}") if button else None) or form.attr(name) or "").strip()

    method = "POST" if setting("method").lower() == "post" else "GET"
    return Form(
        setting("action") or page.url, method, setting("enctype").lower() == "multipart/form-data", pairs
    )


def overridden(pairs: Pairs, values: Any) -> Pairs:
    """The pairs with those values in their places. A list gives several, and null takes a name out."""
    if not isinstance(values, dict):
        raise StepError(f"form must give an object, not {shown(values)}")
    result, placed = [], set()
    for name, old in [*pairs, *((str(name), "") for name in values)]:
        if name not in values:
            result.append((name, old))
        elif name not in placed:
            placed.add(name)
            given = values[name] if isinstance(values[name], list) else [values[name]]
            result += [(name, as_text(value)) for value in given if value is not None]
    return result


def url_encoded(pairs: Pairs, codec: str) -> str:
    crlf = [(name, value.replace("\r\n", "\n").replace("\n", "\r\n")) for name, value in pairs]
    return urlencode(crlf, encoding=codec, errors="xmlcharrefreplace")


def multipart(pairs: Pairs, codec: str) -> tuple[str, bytes]:
    """The content type and the body. The boundary comes from the values, so equal forms stay one request."""
    boundary = sha256(url_encoded(pairs, codec).encode()).hexdigest()[:40]
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    parts = [
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"\r\n\r\n{value}\r\n'
        for name, value in pairs
    ]
    body = f"{''.join(parts)}--{boundary}--\r\n".encode(codec, "xmlcharrefreplace")
    return f"multipart/form-data; boundary={boundary}", body
