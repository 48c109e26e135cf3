"""What is kept of a fetched page, so that a crawl can go on from it without fetching it again.

That is needed when a shorter path to it turns up, and when a later pass finds it unchanged.
"""

import zlib

import msgspec

from webjig.frontier.contract import pack_request
from webjig.language.runtime.output import Link
from webjig.page.sitemaps import Listed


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
    found: list[str] = []  # followed unasked
    follows: list[FollowedLink] = []
    listed: list[Listed] = []  # by a sitemap or a feed

    def __bool__(self) -> bool:
        return bool(self.found or self.follows or self.listed)

    def pack(self) -> bytes:
        return zlib.compress(msgspec.msgpack.encode(self), 1) if self else b""


class Visit(msgspec.Struct, array_like=True, gc=False):
    url: str
    packed_links: bytes
    records: list[str] = []
    crawl_signature: bytes = (
        b""  # of all that shapes a page's records and links; empty if more than the page does
    )
    once_signature: bytes = b""  # of its templates, if they want it fetched only once
    etag: str | None = None
    last_modified: str | None = None
    lastmod: str | None = None

    @property
    def links(self) -> Links:
        return (
            msgspec.msgpack.decode(zlib.decompress(self.packed_links), type=Links)
            if self.packed_links
            else Links()
        )
