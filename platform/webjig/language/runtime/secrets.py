"""Secrets. A template handles only a placeholder, which becomes the value as a request is sent."""

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote, quote_plus

from webjig.errors import StepError

PREFIX = "WEBJIG_SECRET_"
_FOLDER_VARIABLE = "_WEBJIG_SECRETS_IN_USE"
NAME = re.compile(r"[A-Za-z0-9_]+")


def placeholder(name: str) -> str:
    """Made of characters that no URL, form or JSON encoding changes."""
    return f"__secret.{name}.__"


def use_folder(folder: Path) -> None:
    """For this process, and through the environment for the workers that it starts."""
    os.environ[_FOLDER_VARIABLE] = str(folder)


def decode_secret(content: bytes) -> str:
    """Without the line breaks at its end, which editors and `echo` add. Spaces may be part of a password."""
    return content.decode("utf-8-sig").rstrip("\r\n")


def value_of(name: str) -> str:
    """From the environment, else from its file, which is read each time so that it can be changed."""
    value = os.environ.get(PREFIX + name, os.environ.get(PREFIX + name.upper()))
    if value is not None:
        return value
    folder = os.environ.get(_FOLDER_VARIABLE)
    for file in (Path(folder, name), Path(folder, name.upper())) if folder and NAME.fullmatch(name) else ():
        try:
            value = decode_secret(file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, UnicodeDecodeError) as error:
            cause = getattr(error, "strerror", "it is not UTF-8")
            raise StepError(f"the secret {name!r} can't be read from {file}: {cause}") from None
        if not value:
            raise StepError(f"the secret {name!r} can't be read from {file}: the file is empty")
        return value
    raise StepError(
        f"the secret {name!r} is not set: run `webjig secret set {name}`, or set the variable {PREFIX}{name}"
    )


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
