"""What nodes say to each other about a turn on a host. A note may be lost or late."""

import msgspec


class Note(msgspec.Struct, array_like=True, tag=True):
    loan: int


class Borrow(Note):
    url: str
    obeys_robots: bool


class Lend(Note):
    waited: float = 0.0  # seconds since the Borrow came
    refusal: str | None = None
    may_pass: bool = False
    has_moved: bool = False  # the host is not the sender's


class GiveBack(Note):
    status: int | None = None
    latency: float | None = None
    retry_after: float | None = None


AnyNote = Borrow | Lend | GiveBack
