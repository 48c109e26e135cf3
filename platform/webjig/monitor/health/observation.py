"""What a pass has seen of each template at each site, gathered for judging."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from webjig.language.runtime.output import NOT_REACHED, Problem
from webjig.monitor.health.alarms import SMALLEST_SAMPLE
from webjig.monitor.health.outages import Unread
from webjig.monitor.health.profile import MOST_SAMPLED, RecordSample
from webjig.page.urls import site_of
from webjig.store.crawls.problems import problems_after
from webjig.store.crawls.runs import Run
from webjig.store.database import Connection
from webjig.store.results import record_pages
from webjig.store.results.held_changes import HeldChange, held_changes
from webjig.store.results.record_pages import RecordPage


@dataclass
class Observation:
    seen: RecordSample = field(default_factory=RecordSample)
    lost_keys: int = 0  # seen records whose stored values are another template's
    rejects: list[Problem] = field(default_factory=list)  # the first ones
    reject_count: int = 0
    missing: list[RecordPage] = field(default_factory=list)  # that no other page gives
    held: list[HeldChange] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    seeds: int = 0
    sites: set[str] = field(default_factory=set)

    @property
    def size(self) -> int:
        return self.seen.count + self.lost_keys + self.reject_count + len(self.missing)

    def merge(self, other: "Observation") -> None:
        """All but the outages."""
        self.seen.merge(other.seen)
        self.lost_keys += other.lost_keys
        self.rejects += other.rejects
        self.reject_count += other.reject_count
        self.missing += other.missing
        self.held += other.held
        self.sites |= other.sites


def observe(
    connection: Connection,
    run: Run,
    missing: Iterable[RecordPage],
    unread: Iterable[tuple[str, Unread]],
    seeds: Mapping[tuple[str, str], int],
) -> dict[str, dict[str, Observation]]:
    """By template and site. `unread` has a template's name with each page, and `seeds` counts by both."""
    found: dict[str, dict[str, Observation]] = defaultdict(lambda: defaultdict(Observation))

    def at(template: str, site: str) -> Observation:
        observation = found[template][run.plan.redirected.get(site, site)]
        observation.sites.add(site)
        return observation

    for template, site, number, is_stored in record_pages.seen_in(connection, run.series, run.id):
        if is_stored:
            at(template, site).seen.add(number)
        else:
            at(template, site).lost_keys += 1
    for row in missing:
        at(row.template, site_of(row.url)).missing.append(row)
    for template, page in unread:
        at(template, site_of(page.url)).unread.append(page)
    for (template, site), count in seeds.items():
        at(template, site).seeds += count
    after = 0
    while rejects := problems_after(connection, run.id, "reject", after):
        after = max(rejects)
        for problem in rejects.values():
            if problem.template and not problem.reason.startswith(NOT_REACHED):
                own = at(problem.template, site_of(problem.url))
                own.reject_count += 1
                own.rejects += [problem] * (len(own.rejects) < MOST_SAMPLED)
    for change in held_changes(connection, list(found)):
        site = site_of(change.url)
        if own_site := found[change.template].get(run.plan.redirected.get(site, site)):
            own_site.held.append(change)
    return found


def with_small_sites_pooled(
    by_site: Mapping[str, Observation], own_sites: Collection[str], pool: str
) -> dict[str, Observation]:
    """Sites too small for statistics are judged together, under the name `pool`.

    A site that a template's seeds name still has its outages to itself.
    """
    small = {site: own for site, own in by_site.items() if own.size + len(own.unread) < SMALLEST_SAMPLE}
    if len(small) == 1 and small.keys() <= set(own_sites):
        return dict(by_site)
    groups = {site: own for site, own in by_site.items() if site not in small}
    for site, own in small.items():
        pooled = groups.setdefault(pool, Observation())
        pooled.merge(own)
        if site in own_sites:
            groups[site] = Observation(unread=own.unread, seeds=own.seeds, sites=own.sites)
        else:
            pooled.unread += own.unread
            pooled.seeds += own.seeds
    return groups
