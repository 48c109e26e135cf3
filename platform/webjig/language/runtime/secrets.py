"""Secrets. A template handles only a placeholder, which becomes the value as a request is sent."""

import json
import os
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, quote_plus

from webjig.errors import StepError

PREFIX = "WEBJIG_SECRET_"
NAME = re.compile(r"[A-Za-z0-9_]+")


def placeholder(name: str) -> str:
    """Made of characters that no URL, form or JSON encoding changes."""
    return f"__secret.{name}.__"


def value_of(name: str) -> str:
    value = os.environ.get(PREFIX + name, os.environ.get(PREFIX + name.upper()))
    if value is None:
        raise StepError(f"the secret {name!r} is not set: put it in the environment as {PREFIX}{name}")
    return value


def reveal(text: str, names: Iterable[str], escape: Callable[[str], str] = str) -> str:
    """The text with the values of those secrets in place of their placeholders."""
    for name in names:
        if placeholder(name) in text:
            text = text.replace(placeholder(name), escape(value_of(name)))
    return text


def json_escape(value: str) -> str:
    return json.dumps(value)[1:-1]


def conceal(text: str, names: Iterable[str]) -> str:
    """The text with placeholders in place of the values, as a server or a library may have echoed them."""
    for name in names:
        try:
            value = value_of(name)
        except StepError:
            continue
        # A very short value would be found in any text.
        if len(value) >= 4:
            spellings = {value, quote(value), quote(value, safe=""), quote_plus(value), json_escape(value)}
            pattern = "|".join(map(re.escape, [placeholder(name), *sorted(spellings, key=len, reverse=True)]))
            text = re.sub(pattern, placeholder(name), text)
    return text
