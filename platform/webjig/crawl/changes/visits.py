"""What is kept of a fetched page, so that a crawl can go on from it without fetching it again.

That is needed when a shorter path to it turns up, and when a later pass finds it unchanged or can't read it.
These structures are stored: add a field only at the end, with a default.
"""

import zlib
from collections.abc import Container

import msgspec

from webjig.frontier.contract import pack_request
from webjig.language.runtime.output import Link
from webjig.language.runtime.request import url_key
from webjig.page.sitemaps import Listed
from webjig.zstandard import ZSTD_START, zstd

_compressor = zstd.ZstdCompressor(1)  # making one costs more than using it; it has its own lock


class FollowedLink(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A Link as the frontier takes it."""

    key: bytes
    url: str
    packed_request: bytes | None
    same_depth: bool = False
    priority: int | None = None
    refusal: str | None = None

    @classmethod
    def of(cls, link: Link, refusal: str | None = None) -> "FollowedLink":
        request = link.request
        return cls(request.key, request.url, pack_request(request), link.same_depth, link.priority, refusal)


class Links(msgspec.Struct, array_like=True):
    found: list[str] = []  # followed automatically
    follows: list[FollowedLink] = []
    listed: list[Listed] = []  # by a sitemap or a feed

    def __len__(self) -> int:
        return len(self.found) + len(self.follows) + len(self.listed)

    def targets(self) -> dict[bytes, str]:
        """The URL of each, by the key of its request."""
        plain = (*self.found, *(url for url, _ in self.listed))
        return {url_key(url): url for url in plain} | {follow.key: follow.url for follow in self.follows}

    def only(self, keys: Container[bytes]) -> "Links":
        return Links(
            [url for url in self.found if url_key(url) in keys],
            [follow for follow in self.follows if follow.key in keys],
            [listed for listed in self.listed if url_key(listed[0]) in keys],
        )

    @classmethod
    def unpack(cls, packed: bytes) -> "Links":
        if not packed:
            return cls()
        codec = zstd if packed.startswith(ZSTD_START) else zlib  # 0.1.0 used zlib
        return msgspec.msgpack.decode(codec.decompress(packed), type=cls)

    def pack(self) -> bytes:
        return _compressor.compress(msgspec.msgpack.encode(self), _compressor.FLUSH_FRAME) if self else b""


class LastGood(msgspec.Struct, array_like=True, gc=False):
    """What a page was like before it became suspect."""

    packed_links: bytes
    outline: bytes
    since_run: int  # the suspect page is believed if a later run finds it the same


class Visit(msgspec.Struct, array_like=True, gc=False):
    url: str  # after redirects
    packed_links: bytes
    records: list[str] = []
    signature: bytes = (
        b""  # of all that shapes the page's records and links; empty if more than the page does
    )
    once_signature: bytes = b""  # of its templates, if they want it fetched only once
    etag: str | None = None
    last_modified: str | None = None
    lastmod: str | None = None
    requested_url: str | None = None  # if that is not `url`
    found_on: str | None = None
    revisions: dict[str, int] = {}  # of the templates that ran
    checksum: int | None = None  # of the response, if nothing else shaped the output
    outline: bytes = b""  # a digest of its title and first heading
    looks_broken: bool = False  # it is blank, or reads like an error message
    error_count: int = 0  # of its script's steps
    last_good: LastGood | None = None
    says_unavailable: bool = False  # as during maintenance, and unlike a page that says "not found"
    opened_unavailable: bool = False  # a page that its script opened says so

    @property
    def links(self) -> Links:
        return Links.unpack(self.packed_links)

    @property
    def known_links(self) -> Links:
        """Also those from before the page became suspect."""
        links = self.links
        if self.last_good:
            old = Links.unpack(self.last_good.packed_links)
            return Links(links.found + old.found, links.follows + old.follows, links.listed + old.listed)
        return links

    def forbid_reuse(self) -> None:
        self.etag = self.last_modified = self.lastmod = None
        self.once_signature = b""


encode_visit = msgspec.msgpack.Encoder().encode
decode_visit = msgspec.msgpack.Decoder(Visit).decode
