"""What the coordinator hands to the committer for one commit, and what it gets back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webjig.crawl.changes.revisit import Revisit
from webjig.crawl.ipc.messages import NewSite, Result
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import Entry, Outcome
from webjig.frontier.politeness import SlotReport
from webjig.frontier.prefetch import Refill
from webjig.language.runtime.output import Problem


class FinishedPage(NamedTuple):
    outcome: Outcome
    result: Result | None = None
    revisit: Revisit | None = None  # if the page is unchanged


class HostShare(NamedTuple):
    """What a node may do on a host."""

    connections: int
    of_connections: int
    crawl_delay: float
    rest: float  # seconds to wait first


@dataclass
class Batch:
    finished: list[FinishedPage] = field(default_factory=list)
    cookies: list[Cookie] = field(default_factory=list)
    sites: list[NewSite] = field(default_factory=list)
    taken: list[Entry] = field(default_factory=list)  # for the hook `url_taken`
    records: int = 0
    size: int = 0  # of its records and archived pages, roughly in bytes
    permit_messages: list[tuple[int | None, Any]] = field(default_factory=list)  # None: to the host's node
    slots: dict[str, SlotReport] | None = None  # if the committer asked for them

    def __bool__(self) -> bool:
        return bool(self.finished or self.cookies or self.sites or self.taken or self.permit_messages)


@dataclass
class CommitResult:
    control: str | None = None
    refills: list[Refill] = field(default_factory=list)
    revisits: dict[bytes, Revisit] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # The rest comes from other nodes, or is for their sake.
    cookies: list[Cookie] = field(default_factory=list)
    sites: list[NewSite] = field(default_factory=list)
    permit_messages: list[tuple[int, Any]] = field(default_factory=list)  # with the sender
    shares: dict[str, HostShare] = field(default_factory=dict)  # that have changed
    withdrawn: list[str] = field(default_factory=list)  # queues whose buffered entries are to be put back
