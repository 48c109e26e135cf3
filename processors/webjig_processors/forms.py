"""Submitting a form as a browser does."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import quote_plus

from turbohtml import Element

from webjig.plugin import Page, StepError
from webjig.plugin.helpers import CONTROLS, as_text, form_codec, known_encoding, shown

Pairs = list[tuple[str, str]]
_BUTTON_TYPES = ("submit", "image", "reset", "button")
_LINE_BREAK = re.compile(r"\r\n?|\n")


class _NoFile(str):
    """The value of a file field, which is sent empty."""


@dataclass
class Form:
    action: str
    method: str
    enctype: str
    encoding: str
    pairs: Pairs


def _owner(control: Element, page: Page) -> Element | None:
    return page.form_owners[control] if control in page.form_owners else control.closest("form")


def _type_of(control: Element) -> str:
    written = (control.attr("type") or "").lower()
    if control.tag == "button":
        return written if written in ("reset", "button") else "submit"
    return written if control.tag == "input" else control.tag


def read_form(element: Element, page: Page) -> Form:
    """The form with its present values. Given one of its buttons, the form as that button submits it."""
    control = element.closest(CONTROLS)
    form = _owner(control, page) if control else element.closest("form") or element.select_one("form")
    if form is None:
        raise StepError(f"from_form selects a <{element.tag}>, which is neither a form nor in one")
    button = control if control and _type_of(control) in ("submit", "image") else None

    def setting(name: str) -> str:
        own = button.attr(f"form{name}") if button else None
        return ((form.attr(name) or "") if own is None else own).strip()

    if setting("method").lower() == "dialog":
        raise StepError("the form only closes a dialog, and sends no request")
    accepted = map(known_encoding, re.findall(r"[^\s,]+", form.attr("accept-charset") or ""))
    encoding = next(filter(None, accepted), None) or known_encoding(page.encoding) or "UTF-8"
    encoding = "UTF-8" if form_codec(encoding) == "utf-8" else encoding
    controls = [each for each in page.tree.select(CONTROLS) if _owner(each, page) == form]
    return Form(
        setting("action") or page.url,
        "POST" if setting("method").lower() == "post" else "GET",
        setting("enctype").lower(),
        encoding,
        list(_entries(controls, button, page, encoding)),
    )


def _entries(
    controls: list[Element], button: Element | None, page: Page, encoding: str
) -> Iterator[tuple[str, str]]:
    filled = {control: page.as_filled(control) for control in controls}
    # Of the radio buttons of one name that are marked as checked, a browser keeps the last.
    chosen = {
        each.attr("name"): each for each in controls if _type_of(each) == "radio" and filled[each].checked
    }
    for control in controls:
        name, kind = control.attr("name") or "", _type_of(control)
        if control.matches(":disabled, datalist *") or (kind in _BUTTON_TYPES and control != button):
            continue
        if kind == "image":
            yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
        elif not name or (kind == "radio" and control != chosen.get(name)):
            continue
        elif kind == "submit":
            value = control.attr("value")
            yield name, "Submit" if value is None and control.tag == "input" else value or ""
        elif kind == "file":
            yield name, _NoFile()
        elif kind == "hidden" and name.lower() == "_charset_":
            yield name, encoding
        else:
            for option in filled[control].select("option:not([value])"):
                option.attrs["value"] = re.sub(r"[ \t\n\f\r]+", " ", option.text).strip(" ")
            alone = Element("form")
            alone.append(filled[control])
            yield from (values := alone.form_data())
            if (
                values
                and kind not in ("select", "checkbox", "radio")
                and (dirname := control.attr("dirname"))
            ):
                yield dirname, _direction(control, values[0][1])


def _direction(control: Element, value: str) -> str:
    declaring = control.closest('[dir="ltr" i], [dir="rtl" i], [dir="auto" i]')
    declared = (declaring.attr("dir") or "").lower() if declaring else "ltr"
    if declared != "auto":
        return declared
    strong = (kind for kind in map(unicodedata.bidirectional, value) if kind in ("L", "R", "AL"))
    return "ltr" if next(strong, "L") == "L" else "rtl"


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


def _encoded(text: str, codec: str) -> bytes:
    return _LINE_BREAK.sub("\r\n", text).encode(codec, "xmlcharrefreplace")


def url_encoded(pairs: Pairs, codec: str) -> str:
    def escaped(text: str) -> str:
        return quote_plus(_encoded(text, codec), safe="*").replace("~", "%7E")

    return "&".join(f"{escaped(name)}={escaped(value)}" for name, value in pairs)


def form_body(pairs: Pairs, enctype: str, codec: str) -> tuple[str, bytes]:
    """The content type and the body."""
    if enctype == "multipart/form-data":
        return _multipart(pairs, codec)
    if enctype == "text/plain":
        return enctype, _encoded("".join(f"{name}={value}\r\n" for name, value in pairs), codec)
    return "application/x-www-form-urlencoded", url_encoded(pairs, codec).encode()


def _multipart(pairs: Pairs, codec: str) -> tuple[str, bytes]:
    """The boundary comes from the values, so that equal forms stay one request."""
    boundary = sha256(url_encoded(pairs, codec).encode()).hexdigest()[:40]
    parts = []
    for name, value in pairs:
        quoted = _LINE_BREAK.sub("%0D%0A", name).replace('"', "%22")
        file = '; filename=""\r\nContent-Type: application/octet-stream' if isinstance(value, _NoFile) else ""
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{quoted}"{file}\r\n\r\n'
        parts.append(_encoded(head + value, codec) + b"\r\n")
    return f"multipart/form-data; boundary={boundary}", b"".join(parts) + f"--{boundary}--\r\n".encode()
