"""Saving a response as a file, under a name that can't leave its folder."""

import mimetypes
import os
import re
import secrets
from hashlib import sha256
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from webjig import limits
from webjig.fetch.contract import FetchError
from webjig.fetch.http.decompression import decompress, is_compression, too_large
from webjig.fetch.http.exchange import HttpResponse
from webjig.page.page import Page
from webjig.page.urls import path_of

_ENCODED_NAME = re.compile(r"""filename\*\s*=\s*"?[\w-]*'[\w-]*'([^";]+)""", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"""filename\s*=\s*"?([^";]+)""", re.IGNORECASE)


def file_name(page: Page, digest: str) -> str:
    """The digest keeps different files apart, and makes the same file again no change."""
    disposition = page.headers.get("content-disposition", "")
    given = _ENCODED_NAME.search(disposition) or _PLAIN_NAME.search(disposition)
    name = re.split(r"[/\\]", unquote(given[1] if given else path_of(page.url).partition("?")[0]))[-1]
    name = re.sub(r"[^\w.-]+|\.{2,}", "_", name)[-50:].strip("._-") or "file"
    if "." not in name:
        name += mimetypes.guess_extension(page.headers.get("content-type", "").partition(";")[0]) or ""
    return f"{digest[:16]}-{name}"


class Download:
    """A file that gets its name only once it is whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._partial = self._folder / f".partial-{secrets.token_hex(8)}"
        self._digest, self.size = sha256(), 0

    def __enter__(self) -> Self:
        self._write(b"", "wb")
        return self

    def __exit__(self, *error: object) -> None:
        self._partial.unlink(missing_ok=True)

    def _write(self, content: bytes, mode: str = "ab", sync: bool = False) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._partial.open(mode) as file:
                file.write(content)
                if sync:
                    os.fsync(file.fileno())
        except OSError as error:
            raise FetchError("can't save the file", f"{self._folder}: {error.strerror}") from None

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if self.size > limits.DOWNLOAD_BYTES:
            raise too_large(limits.DOWNLOAD_BYTES)
        self._write(piece)
        self._digest.update(piece)

    async def read(self, response: HttpResponse, headers: dict[str, str]) -> bytes:
        self._write(b"", "wb")
        self._digest, self.size = sha256(), 0
        async for piece in response.content.iter_any():
            self.add(piece)
        coding = headers.get("content-encoding", "")
        if is_compression(coding):  # although none was asked for
            if self.size > limits.SITEMAP_BYTES:
                raise too_large(limits.SITEMAP_BYTES)
            content = decompress(self._partial.read_bytes(), coding, limits.SITEMAP_BYTES)
            self._write(content, "wb")
            self._digest = sha256(content)
        return b""

    def keep(self, page: Page) -> dict[str, str]:
        self._write(b"", sync=True)  # before any record names it
        digest = self._digest.hexdigest()
        path = self._partial.replace(self._folder / file_name(page, digest))
        return {"path": str(path), "sha256": digest}


def save_bytes(folder: Path, url: str, name: str, content_type: str, content: bytes) -> dict[str, str]:
    """For a file that was made on the page at `url`, and not fetched."""
    disposition = f'filename="{quote(name or "file", errors="replace")}"'
    with Download(folder) as download:
        download.add(content)
        page = Page(url, b"", {"content-type": content_type, "content-disposition": disposition})
        return {"url": url, **download.keep(page)}
