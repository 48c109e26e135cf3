"""What running a template on a page gives."""

from typing import Any, Literal

import msgspec

from webjig.language.runtime.request import Request

NOT_REACHED = "the page that it was carried to was not scraped"


class Record(msgspec.Struct, array_like=True, gc=False):
    """A record that fits its model, ready to store."""

    id: str
    fields: str  # a JSON object
    digest: bytes  # of the fields that count as a change
    fullness: int  # how many fields are filled
    model: str | None
    template: str
    revision: int
    url: str
    fetched_at: str
    page: bytes  # the key of the request


class Link(msgspec.Struct, array_like=True, frozen=True):
    """A request that a `follow` asked for."""

    request: Request
    same_depth: bool = False
    priority: int | None = None


class Problem(msgspec.Struct, array_like=True):
    """A step that failed, or a record that is rejected."""

    kind: Literal["error", "reject"]
    url: str
    template: str
    reason: str
    field: str | None = None
    record: str | None = None  # a JSON object
    record_id: str | None = None  # that a rejected record would have had, if that can be told
    is_outage: bool = False  # a request failed, so the page was not read in full


class Output(msgspec.Struct):
    records: list[Record] = []
    links: list[Link] = []
    found: list[str] = []  # URLs that are followed automatically
    listed: list[tuple[str, str | None]] = []  # by a sitemap or a feed: URL and lastmod
    problems: list[Problem] = []
    misses: dict[str, str] = {}  # by JSON path: why a selector never matched; filled only on request
    passed_over: dict[str, str] = {}  # by URL: the built-in rule that keeps a link from being followed
    unavailable_pages: int = 0  # that the script opened, and that say so as during maintenance


def record_json(fields: dict[str, Any], row: Any, version: int, gone_at: str | None = None) -> dict[str, Any]:
    """A record as users see it, from its fields and a Record or a row of the records table."""
    return {
        **fields,
        "_id": row.id,
        "_version": version,
        "_url": row.url,
        "_model": row.model,
        "_template": row.template,
        "_revision": row.revision,
        "_fetched_at": row.fetched_at,
        **({"_gone_at": gone_at} if gone_at else {}),
    }
