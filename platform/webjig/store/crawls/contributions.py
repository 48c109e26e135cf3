"""What each node has added to a shared run. It is kept in the node's own row, so that no node waits for another.

A run's counts are those in its row plus those of its nodes.
"""

import json
from collections import Counter
from collections.abc import Iterable

import msgspec
from sqlalchemy import Column, Connection, Label, func, select

from webjig.store.schema.cluster_tables import nodes
from webjig.store.schema.tables import runs


class Contribution(msgspec.Struct, omit_defaults=True):
    counts: dict[str, dict[str, int]] = {}  # as a run's; below zero where it finished what others had queued
    site_count: int = 0  # the sites may be many, so they have a column of their own
    cookie_stamp: int = 0  # of the cookies that it saved last
    # Redis counts its pages itself. This is a copy of the whole tally, with the time by Redis's clock.
    redis_tally: tuple[float, dict[str, int]] | None = None

    def add(self, name: str, added: Counter[str]) -> None:
        for key, number in added.items():
            if number:
                own = self.counts.setdefault(name, {})
                own[key] = own.get(key, 0) + number


def _of_run(column: Column[str], label: str) -> Label[str]:
    """A column for queries of `runs`. One statement sees all nodes as they were at one moment."""
    return select(func.aggregate_strings(column, ",")).where(nodes.c.run == runs.c.id).label(label)


OF_RUN, SITES_OF_RUN = _of_run(nodes.c.contribution, "contributions"), _of_run(nodes.c.sites, "sites")
_decode = msgspec.json.Decoder(list[Contribution]).decode


def decode(written: str | None) -> list[Contribution]:
    """From `OF_RUN`, or from one node's column."""
    return _decode(f"[{written or ''}]")


def decode_sites(written: str | None) -> dict[str, str]:
    """From `SITES_OF_RUN`."""
    return {site: of_seed for each in json.loads(f"[{written or ''}]") for site, of_seed in each.items()}


def read_sites(connection: Connection, run: int) -> dict[str, str]:
    return decode_sites(connection.scalar(select(SITES_OF_RUN).select_from(runs).where(runs.c.id == run)))


def add_up(contributions: Iterable[Contribution], counts: dict[str, Counter[str]]) -> None:
    """Adds them to a run's own counts."""
    copied_at = 0.0
    for each in contributions:
        for name, added in each.counts.items():
            counts.setdefault(name, Counter()).update(added)
        if each.redis_tally and each.redis_tally[0] > copied_at:
            copied_at, counts["pages"] = each.redis_tally[0], Counter(each.redis_tally[1])
