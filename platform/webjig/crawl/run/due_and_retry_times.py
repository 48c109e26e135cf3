"""When each seed is next due: after its interval, after an edit, or soon after a failure."""

from collections.abc import Callable, Collection

from webjig.crawl.run.seeds import GIVEN, Seeds
from webjig.store.crawls.runs import FAILED, Run
from webjig.store.crawls.series import SeedPass, read_seed_passes, save_seed_passes
from webjig.store.database import Connection

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 5, 3600


def due_times(
    seeds: Seeds, connection: Connection, crawl: int, untimed: Callable[[float], float], waits_to_retry: bool
) -> dict[str, float]:
    """When each seed is next due, by name. `untimed` gives that from its last start, for one with no `every`."""
    groups, times = seeds.groups_of(None), {}
    passes = read_seed_passes(connection, crawl, (group.name for group in groups))
    for group in groups:
        last, revision = passes.get(group.name), group.template and group.template.revision
        if last is None or last.definition not in (seeds.definition(group.site), f"revision {revision}"):
            times[group.name] = 0.0
            continue
        times[group.name] = last.started_at + group.every if group.every else untimed(last.started_at)
        if last.failures:
            wait = min(FIRST_RETRY_SECONDS * 4 ** min(last.failures - 1, 9), LONGEST_RETRY_SECONDS)
            times[group.name] = min(times[group.name], last.ended_at + wait * waits_to_retry)
    return times


def note_pass(
    seeds: Seeds,
    connection: Connection,
    run: Run,
    failed_sites: Collection[str],
    failed_urls: Collection[str],
) -> None:
    groups, passes = seeds.due_groups(run.plan), {}
    earlier = read_seed_passes(connection, run.crawl, (group.name for group in groups))
    for group in groups:
        has_failed = group.site in failed_sites or group.only_url in failed_urls or run.state == FAILED
        has_failed |= group.site == GIVEN and bool(failed_sites)
        failures = (earlier[group.name].failures if group.name in earlier else 0) + 1 if has_failed else 0
        passes[group.name] = SeedPass(
            seeds.definition(group.site), run.started_at, run.ended_at or 0, failures
        )
    save_seed_passes(connection, run.crawl, passes)
