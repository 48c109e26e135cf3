"""Secrets, kept as one file each in a folder outside the database."""

import builtins
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from webjig.crawl.settings import Settings
from webjig.errors import UsageError, WebjigError, suggestion
from webjig.language.runtime.secrets import NAME, PREFIX

FOLDER = ".webjig-secrets"
MOST_CHARACTERS = 65_536


def secrets_folder(settings: Settings) -> Path:
    """The chosen folder; else one beside a SQLite file, or in the present folder."""
    if settings.secrets_folder:
        return Path(settings.secrets_folder).expanduser().absolute()
    scheme, is_url, path = settings.db.partition(":///" if settings.db.startswith("sqlite") else "://")
    file = scheme if not is_url else path if scheme.startswith("sqlite") else "."
    return Path(file).expanduser().parent.absolute() / FOLDER


@dataclass(frozen=True)
class SecretStatus:
    name: str
    source: str  # "file", or "environment", which takes precedence


class Secrets:
    """No method gives a value. A running crawl or server uses a new value from its next request."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def set(self, name: str, value: str) -> SecretStatus:
        _check_name(name)
        if (
            not value
            or len(value) > MOST_CHARACTERS
            or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value)
        ):
            raise UsageError(
                f"a secret must be UTF-8 text of 1 to {MOST_CHARACTERS:,} characters, with no NUL"
            )
        try:
            if not self.folder.is_dir():
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
            with NamedTemporaryFile(dir=self.folder, prefix=".", delete=False) as file:  # for its owner alone
                file.write(f"{value}\n".encode())
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, self.folder / name)
        except OSError as error:
            raise WebjigError(f"can't write the secret in {self.folder}: {error.strerror}") from None
        return _status(name)

    def list(self) -> builtins.list[SecretStatus]:
        of_environment = {name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)}
        return [_status(name) for name in sorted({*self._stored(), *of_environment})]

    def remove(self, name: str) -> None:
        _check_name(name)
        if name not in (stored := self._stored()):
            raise UsageError(f"there is no secret {name!r} in {self.folder}{suggestion(name, stored)}")
        (self.folder / name).unlink(missing_ok=True)

    def _stored(self) -> builtins.list[str]:
        files = self.folder.iterdir() if self.folder.is_dir() else ()
        return [file.name for file in files if NAME.fullmatch(file.name) and file.is_file()]


def _check_name(name: str) -> None:
    if not NAME.fullmatch(name) or len(name) > 200:
        raise UsageError("a secret's name has only letters, digits and underscores, up to 200")


def _status(name: str) -> SecretStatus:
    is_overruled = PREFIX + name in os.environ or PREFIX + name.upper() in os.environ
    return SecretStatus(name, "environment" if is_overruled else "file")
