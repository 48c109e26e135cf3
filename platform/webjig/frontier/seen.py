"""Duplicate removal. A filter saves the frontier from looking up what it can tell by itself."""

import math
from collections.abc import Callable
from enum import Enum

from webjig.frontier.contract import Entry
from webjig.language.plugins.registry import Registry


class Verdict(Enum):
    NEW = "new"  # the frontier does not have it
    SEEN = "seen"  # drop it
    UNSURE = "unsure"  # ask the frontier


class SeenFilter:
    """Subclass it with a `name` to add a filter. Retries never pass through one.

    An entry with more `depth_left` than before must not be SEEN, or pages within the depth limit are missed.
    """

    needs_all = True  # a resumed run adds all its entries first

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            SEEN_FILTERS.add(name, cls, cls.__module__)

    def __init__(self, error_rate: float) -> None:
        self.error_rate = error_rate
        self.reset()

    def reset(self) -> None:
        """Forgets everything."""

    def check(self, entry: Entry) -> Verdict:
        raise NotImplementedError

    def add(self, entry: Entry) -> None:
        raise NotImplementedError


SEEN_FILTERS: Registry[Callable[[float], SeenFilter]] = Registry()


class SetFilter(SeenFilter, name="set"):
    """Every URL, in memory."""

    def reset(self) -> None:
        self._depths: dict[object, int] = {}

    def _name(self, entry: Entry) -> object:
        return entry.key if entry.packed_request else entry.url

    def check(self, entry: Entry) -> Verdict:
        depth_left = self._depths.get(self._name(entry))
        return Verdict.SEEN if depth_left is not None and depth_left >= entry.depth_left else Verdict.UNSURE

    def add(self, entry: Entry) -> None:
        self._depths[self._name(entry)] = entry.depth_left


class HashFilter(SetFilter, name="hash"):
    """The 128-bit hash of every request, in memory."""

    def _name(self, entry: Entry) -> object:
        return entry.key

    def check(self, entry: Entry) -> Verdict:
        return super().check(entry) if entry.key in self._depths else Verdict.NEW


class DatabaseFilter(SetFilter, name="database"):
    """The frontier decides. Only the latest requests are kept in memory."""

    needs_all = False
    size = 50_000

    def _name(self, entry: Entry) -> object:
        return entry.key

    def add(self, entry: Entry) -> None:
        if len(self._depths) >= self.size:
            self.reset()
        super().add(entry)


class BloomFilter(SeenFilter, name="bloom"):
    """Knows most new requests without a look-up. It grows by adding ever larger, stricter layers."""

    first_capacity = 100_000

    def reset(self) -> None:
        self._layers: list[tuple[bytearray, int]] = []  # the bits, and how many stand for one key
        self._room = 0

    def _holds(self, key: bytes) -> bool:
        return any(
            all(bits[at >> 3] >> (at & 7) & 1 for at in _places(key, bits, n)) for bits, n in self._layers
        )

    def check(self, entry: Entry) -> Verdict:
        return Verdict.UNSURE if self._holds(entry.key) else Verdict.NEW

    def add(self, entry: Entry) -> None:
        if not self._room:
            self._room = self.first_capacity * 4 ** len(self._layers)
            rate = self.error_rate / 2 ** (len(self._layers) + 1)  # the layers' rates sum to the whole
            size = -self._room * math.log(rate) / math.log(2) ** 2
            self._layers.append((bytearray(int(size / 8) + 1), math.ceil(-math.log2(rate))))
        bits, count = self._layers[-1]
        for at in _places(entry.key, bits, count):
            bits[at >> 3] |= 1 << (at & 7)
        self._room -= 1


class LossyBloomFilter(BloomFilter, name="bloom-lossy"):
    """Never asks the frontier, so it drops that share of new requests, and any shorter path to a known one."""

    def check(self, entry: Entry) -> Verdict:
        return Verdict.SEEN if self._holds(entry.key) else Verdict.NEW


def _places(key: bytes, bits: bytearray, count: int) -> list[int]:
    start, step, size = int.from_bytes(key[:8]), int.from_bytes(key[8:]) | 1, len(bits) * 8
    return [(start + number * step) % size for number in range(count)]
