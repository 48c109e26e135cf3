"""When the changes that have gathered are sent as a digest."""

from collections.abc import Sequence

from webjig.store.definitions.notifications import WaitingPass

QUIET_SECONDS = 1.0  # the passes over other sites may be about to end too
ENDED_PASS_SECONDS = 20  # the longest that the changes of an ended pass wait for other passes
RUNNING_PASS_SECONDS = 900  # the longest that a change waits for the end of its pass


def is_ready(passes: Sequence[WaitingPass], now: float) -> bool:
    """Whether it is time for a digest of what those passes have found."""
    if all(each.has_ended and now - each.last_at >= QUIET_SECONDS for each in passes):
        return True
    return any(
        now - each.last_at >= ENDED_PASS_SECONDS
        if each.has_ended
        else now - each.first_at >= RUNNING_PASS_SECONDS
        for each in passes
    )
