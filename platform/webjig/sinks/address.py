"""The parts of a sink's URL."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from webjig.errors import UsageError, suggestion, without_passwords
from webjig.language.runtime.secrets import value_of
from webjig.sinks.contract import SinkError

_URL = re.compile(r"([\w+.-]+)://(?:([^/:@]*)(?::(.*))?@)?([^/?#@]+)([^?#@]*)(?:\?([^#@]*))?")
_SECRET = re.compile(r"secret\((\w+)\)")


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str | None
    written_password: str = field(repr=False)
    authority: str  # the hosts and ports as written
    hosts: list[tuple[str, int | None]]
    path: str
    options: dict[str, str]

    @classmethod
    def parse(cls, url: str, example: str, options: Collection[str]) -> "Address":
        check_printable(url)
        parts = _URL.fullmatch(url)
        hosts = [_host(host) for host in parts[4].split(",")] if parts else [None]
        if not parts or None in hosts:
            raise malformed(url, example)
        given = dict(parse_qsl(parts[6] or "", keep_blank_values=True))
        for name in given.keys() - set(options):
            raise UsageError(f"a sink's URL has no option {name!r}{suggestion(name, options)}")
        user = None if parts[2] is None else unquote(parts[2])
        known = [host for host in hosts if host]
        return cls(
            parts[1].lower(), user, unquote(parts[3] or ""), parts[4], known, parts[5].rstrip("/"), given
        )

    def password(self) -> str:
        if not (secret := _SECRET.fullmatch(self.written_password)):
            return self.written_password
        return value_of(secret[1])

    def certificates(self) -> str | None:
        """The file of authorities to trust, if not the system's."""
        file = self.options.get("ca")
        if file is not None and not Path(file).is_file():
            raise SinkError(f"there is no certificate file {file}")
        return file


def _host(written: str) -> tuple[str, int | None] | None:
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?", written)
    if not parts or (parts[3] and not 0 < int(parts[3]) < 65536):
        return None
    return parts[1] or parts[2], int(parts[3]) if parts[3] else None


def check_printable(url: str) -> None:
    # Not shown: a password with a space in it could not be told from the rest, and hidden.
    if " " in url or not url.isprintable():
        raise UsageError("a sink's URL can't hold spaces or control characters: write a space as %20")


def malformed(url: str, example: str) -> UsageError:
    shown = without_passwords(url) if "://" in url else "that"
    return UsageError(f"{shown} is not a URL like {example}")


def normalized(url: str) -> str:
    """So that a closing slash makes no second sink."""
    return url.rstrip("/") if url.partition("://")[2].strip("/") else url
