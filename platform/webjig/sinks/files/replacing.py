"""Writing a file that takes the place of the old one only when it is whole."""

import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from webjig.errors import UsageError, WebjigError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A link, a pipe or a device is written to. Where files can lack a name, even a kill leaves nothing behind."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        with _naming_failures(path), _opened(path, path, os.O_CREAT | os.O_TRUNC) as file:
            yield file
    elif unnamed := _unnamed_file(path):
        with _naming_failures(path), unnamed:
            yield unnamed
            unnamed.flush()
            with _renamed_to(path) as partial:
                # With any `src_dir_fd`, Python calls linkat, which follows the link in /proc.
                os.link(f"/proc/self/fd/{unnamed.fileno()}", partial, src_dir_fd=unnamed.fileno())
    else:
        with part_file(path) as (_, file):
            yield file


@contextmanager
def part_file(path: Path, mode: int = 0o666) -> Iterator[tuple[Path, IO[bytes]]]:
    """A hidden file beside the path, to be renamed at the end. If a kill leaves it, the next writer deletes it."""
    flags = os.O_CREAT | os.O_EXCL
    with _naming_failures(path), _renamed_to(path) as partial, _opened(path, partial, flags, mode) as file:
        yield partial, file


def _unnamed_file(path: Path) -> IO[bytes] | None:
    with suppress(AttributeError, UsageError):  # not Linux, or not on this file system
        if os.path.isdir("/proc/self/fd"):
            return _opened(path, path.parent, os.O_TMPFILE)
    return None


def _opened(path: Path, place: Path, flags: int, mode: int = 0o666) -> IO[bytes]:
    try:
        descriptor = os.open(place, os.O_WRONLY | flags, mode)
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # tells other writers that it is in use
    return os.fdopen(descriptor, "wb")


@contextmanager
def _renamed_to(path: Path) -> Iterator[Path]:
    _delete_abandoned_parts(path)
    partial = path.with_name(f".{path.name}.{secrets.randbelow(10**9)}.part")
    try:
        yield partial
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _delete_abandoned_parts(path: Path) -> None:
    pattern = re.compile(rf"\.{re.escape(path.name)}\.[0-9]+\.part")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(path.parent)):
            with suppress(OSError), path.with_name(name).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.with_name(name).unlink()


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WebjigError(f"can't write {path}: {error.strerror}") from None
