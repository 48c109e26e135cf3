"""The messages with which a node gets a permit for another node's host. One may be lost or late."""

import msgspec


class PermitMessage(msgspec.Struct, array_like=True, tag=True):
    permit_id: int


class RemoteRequest(PermitMessage, tag="Borrow"):
    url: str
    obeys_robots: bool


class RemoteGrant(PermitMessage, tag="Lend"):
    waited: float = 0.0  # seconds since the request came
    refusal: str | None = None
    retryable: bool = False
    has_moved: bool = False  # the host is not the sender's


class RemoteRelease(PermitMessage, tag="GiveBack"):
    status: int | None = None
    latency: float | None = None
    retry_after: float | None = None


AnyPermitMessage = RemoteRequest | RemoteGrant | RemoteRelease
