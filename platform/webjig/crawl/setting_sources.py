"""Reading settings from arguments, from the environment and from webjig.toml, before they are checked."""

import json
import os
import tomllib
import typing
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from webjig.errors import UsageError
from webjig.language.parsing.files import read_text

FILE = "webjig.toml"
VARIABLE_PREFIX = "WEBJIG_"
_PATHS = ("db", "ca_file", "downloads", "archive_folder", "log", "secrets_folder")

Fields = Mapping[str, FieldInfo]


def read_sources(fields: Fields, given: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The values of each source, with how an error names it. A later source overrules an earlier one."""
    file = Path(os.environ.get("WEBJIG_CONFIG") or FILE)
    return [
        (f"{file}: ", _from_file(fields, file)),
        (VARIABLE_PREFIX, _from_environment(fields)),
        (
            "",
            {
                name: _as_declared(fields.get(name), value)
                for name, value in given.items()
                if value is not None
            },
        ),
    ]


def _is_list(field: FieldInfo | None) -> bool:
    return field is not None and typing.get_origin(field.annotation) is list


def _as_declared(field: FieldInfo | None, value: Any) -> Any:
    if _is_list(field):
        values = value if isinstance(value, list | tuple) else [value]
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in values]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _from_file(fields: Fields, file: Path) -> dict[str, Any]:
    if not file.exists() and str(file) == FILE:
        return {}
    try:
        written = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file}: not TOML: {error}") from None
    values = {name.replace("-", "_"): value for name, value in written.items()}
    values = {name: _as_declared(fields.get(name), value) for name, value in values.items()}
    for name in _PATHS:
        if isinstance(values.get(name), str) and "://" not in values[name]:
            values[name] = str(file.parent / Path(values[name]).expanduser())
    return values


def _from_environment(fields: Fields) -> dict[str, Any]:
    texts = {name: os.environ.get(VARIABLE_PREFIX + name.upper(), "").strip() for name in fields}
    return {name: _read_variable(text, fields[name]) for name, text in texts.items() if text}


def _read_variable(text: str, field: FieldInfo) -> Any:
    kinds = typing.get_args(field.annotation) or (field.annotation,)
    if bool in kinds and text.lower() in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        return text.lower() in ("1", "true", "yes", "on")
    if typing.get_origin(field.annotation) is dict:
        with suppress(ValueError):
            return json.loads(text)
    for kind in (int, float):
        if kind in kinds:
            try:
                return kind(text)
            except ValueError:
                return text
    return text.split() if _is_list(field) or list[str] in kinds else text
