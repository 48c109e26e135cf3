"""Who is to hold which host. Each node works out the same plan from the leases, and does its own part."""

from collections.abc import Container, Mapping, Sequence

LeaseKey = tuple[str, int]
_ROUNDING = 1e-6


def balance(
    holders: Mapping[str, Sequence[int | None]], nodes: Sequence[int], me: int, divisible: Container[str]
) -> tuple[list[LeaseKey], list[LeaseKey]]:
    """The slots that `me` is to claim, and those to give up.

    `holders` has the node of each slot, for the hosts that have work. A host that nobody holds goes
    to one node whole, which alone can then tell whether it is `divisible`.
    """
    load = dict.fromkeys(nodes, 0.0)
    for slots in holders.values():
        for holder in slots:
            if holder is not None and holder in load:
                load[holder] += 1 / len(slots)

    def least_loaded() -> int:
        return min(nodes, key=lambda node: (round(load[node] / _ROUNDING), node))

    claims: list[LeaseKey] = []
    for host, slots in sorted(holders.items()):
        free = [slot for slot, holder in enumerate(slots) if holder not in load]
        for part in [free] if len(free) == len(slots) else [[slot] for slot in free]:
            load[taker := least_loaded()] += len(part) / len(slots)
            claims += [(host, slot) for slot in part if taker == me]
    own = {
        host: [slot for slot, holder in enumerate(slots) if holder == me] for host, slots in holders.items()
    }
    whole = [(host, slots) for host, slots in own.items() if len(slots) == len(holders[host])]
    single = [(host, [slot]) for host, slots in own.items() if host in divisible for slot in slots]
    releases: dict[LeaseKey, None] = {}
    for host, part in whole + single:
        weight, taker = len(part) / len(holders[host]), least_loaded()
        if load[me] - load[taker] > weight + _ROUNDING and (host, part[0]) not in releases:
            load[me] -= weight
            load[taker] += weight
            releases |= dict.fromkeys((host, slot) for slot in part)
    return claims, list(releases)
