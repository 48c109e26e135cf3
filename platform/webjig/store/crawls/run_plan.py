"""The plan of a run: what was decided when it began, which a resumed run and other nodes need."""

from typing import Any

import msgspec

from webjig.store.database import DatabaseError

VERSION = 2


class RunPlan(msgspec.Struct, kw_only=True):
    """Stored as JSON. A new field needs a default; a changed meaning needs a new VERSION."""

    version: int = VERSION  # plans of 0.1.0 have none, and read as they are
    selection: list[str] = []  # the names of sets and templates that the user gave
    inputs: str = ""  # a digest of the parameters and the given seeds
    params: dict[str, str] = {}
    has_given_seeds: bool = False
    settings: dict[str, Any] = {}  # those that other nodes take over
    frontier: str = "sql"
    frontier_url: str = "sql"  # without its password
    token: str = ""  # names the run in Redis, and to other nodes
    sites: dict[str, list[str]] = {}  # the templates of each site
    trusted: list[tuple[str, int]] = []  # the hosts and ports that seeds name
    grants: dict[str, Any] | None = None  # which sites may get credentials
    redirected: dict[str, str] = {}  # sites that a seed redirected to, each with the seed's site
    dropped_parameters: list[str] = []
    nofollow: bool = False
    site: str | None = None  # if the run has only that site's seeds; "" stands for the given seeds
    cursor: int = 0  # of the change log, when the run began
    is_fresh: bool = False
    is_joinable: bool = True
    not_due: list[str] = msgspec.field(default_factory=list, name="resting")  # seeds, by name
    was_finalized: bool = msgspec.field(default=False, name="was_closed")  # `retry` reopens a run
    matched_elsewhere: list[str] = []  # templates that matched pages on other routed nodes

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str) -> "RunPlan":
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise DatabaseError(f"a run has a plan of version {version}, from a newer webjig")
        return msgspec.json.decode(text, type=cls)


class _Versioned(msgspec.Struct):
    version: int = 1
