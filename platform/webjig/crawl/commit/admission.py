"""From links to the frontier: duplicate removal, traps, hooks, priorities and queues."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from webjig.crawl.changes.visits import Links
from webjig.crawl.commit import hooks
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, suggestion
from webjig.frontier.contract import CUT, SKIPPED, Effects, Entry, Frontier, merged
from webjig.frontier.queues import QUEUE_POLICIES, leased_name
from webjig.frontier.scope import Scope, is_guess
from webjig.frontier.seen import SEEN_FILTERS, Verdict
from webjig.frontier.traps import too_long, trap_in
from webjig.language.plugins.registry import Registry
from webjig.language.records.values import json_text, storable
from webjig.language.runtime.output import NOT_REACHED, Problem
from webjig.language.runtime.request import url_key
from webjig.language.template.seeds import read_priority
from webjig.page.urls import host_of, site_of

T = TypeVar("T")
TOO_DEEP, CHAIN_TOO_LONG, OTHER_SITE = "max_depth", "max_chain", "this site's pass"


def chosen(registry: Registry[T], setting: str, name: str) -> T:
    known = registry.all()
    if name not in known:
        raise UsageError(
            f"{setting}: must be one of {', '.join(known)}, not {name!r}{suggestion(name, known)}"
        )
    return known[name]


def uncarried(entry: Entry, reason: str) -> list[Problem]:
    """Rejects the record, if any, that a request carried to a page which it won't reach."""
    request = entry.request if entry.packed_request else None
    if request is None or request.carried is None:
        return []
    cause = f"{NOT_REACHED}: {reason}"
    return [Problem("reject", entry.url, request.template or "", cause, None, json_text(request.carried))]


def candidate(entry: Entry) -> hooks.Candidate:
    return hooks.Candidate(entry.url, entry.depth, entry.found_on, entry.priority)


def hook_problem(entry: Entry, hook: Callable[..., object], error: Exception) -> Problem:
    name = getattr(hook, "__name__", "a hook")
    return Problem("error", entry.url, "", storable(f"{name}: {type(error).__name__}: {error}"))


def entries_from(parent: Entry, url: str, links: Links) -> Iterator[Entry]:
    depth, left = parent.depth + 1, parent.depth_left - 1
    for found in links.found:
        yield Entry(url_key(found), found, None, depth, left, 0, url, refusal=trap_in(found))
    for listed, lastmod in links.listed:
        chain = parent.chain + 1
        yield Entry(
            url_key(listed),
            listed,
            None,
            parent.depth,
            left + 1,
            chain,
            url,
            lastmod,
            parent.priority,
            refusal=trap_in(listed),
        )
    for follow in links.follows:
        place = (parent.depth, left + 1, parent.chain + 1) if follow.same_depth else (depth, left, 0)
        entry = Entry(follow.key, follow.url, follow.packed_request, *place, url, None, follow.priority or 0)
        entry.refusal = follow.refusal or too_long(follow.url)  # a step's choice is no trap
        yield entry


class Admission:
    """`forward` is offered each entry, and returns True if it belongs to another node.

    A run over `only_site` leaves plain links to the crawl's other sites to those sites' own runs.
    """

    def __init__(
        self,
        frontier: Frontier,
        scope: Scope,
        settings: Settings,
        forward: Callable[[Entry], bool] | None = None,
        only_site: str | None = None,
    ) -> None:
        self._other_sites = scope.sites.keys() - {only_site} if only_site else set()
        self._frontier, self._settings, self._forward = frontier, settings, forward
        self._queue_of = chosen(QUEUE_POLICIES, "queue", settings.queue)
        self._seen = chosen(SEEN_FILTERS, "dedupe", settings.dedupe)(settings.bloom_error_rate)
        self._rules = [rule for template in scope.templates for rule in template.priorities]
        if self._seen.needs_all and not frontier.is_shared:
            for entry in frontier.entries():
                self._seen.add(entry)

    @property
    def ranks(self) -> bool:
        """Whether any link may get a priority of its own."""
        return bool(self._rules or hooks.rank_url.functions)

    def schedule(self, entries: Iterable[Entry]) -> tuple[Effects, list[Problem]]:
        """Schedules the entries that pass. The problems are failed hooks, and records that can't be carried."""
        unsure, admitted, problems = [], [], list[Problem]()
        for entry in merged(map(self._limited, entries)).values():
            verdict = self._seen.check(entry)
            if verdict is Verdict.SEEN and entry.priority <= 0:
                continue
            if self._forward and self._forward(entry):
                self._seen.add(entry)
                continue
            if verdict is not Verdict.NEW or self._frontier.is_shared:
                unsure.append(entry.key)
            admitted.append(entry)
        known = self._frontier.look_up(unsure)
        for entry in admitted:
            old = known.get(entry.key)
            if (old is None or old.state == CUT) and entry.depth_left >= 0:
                problems += self._apply_rules(entry)
                if entry.first_state == SKIPPED:
                    problems += uncarried(entry, str(entry.refusal))
                elif self._frontier.is_shared:
                    host = host_of(entry.url)
                    entry.queue = leased_name(
                        entry.queue, host, entry.key[0] % self._settings.politeness(host).slots
                    )
            if old is None or entry.depth_left >= old.depth_left:
                self._seen.add(entry)
        return self._frontier.schedule(admitted, known), problems

    def _limited(self, entry: Entry) -> Entry:
        if entry.refusal and is_guess(entry.refusal):
            entry.depth_left = -1  # cut and not skipped, so that a step can still follow it
        elif (
            self._other_sites
            and not (entry.packed_request or entry.chain)
            and site_of(entry.url) in self._other_sites
        ):
            entry.depth_left, entry.refusal = -1, OTHER_SITE
        elif entry.depth_left < 0 or entry.chain > self._settings.max_chain:
            entry.depth_left, entry.refusal = -1, TOO_DEEP if entry.depth_left < 0 else CHAIN_TOO_LONG
        return entry

    def _apply_rules(self, entry: Entry) -> list[Problem]:
        """Sets the entry's refusal, priority and queue."""
        if entry.refusal:
            return []
        if self._rules and not entry.priority:
            entry.priority = next((rank for pattern, rank in self._rules if pattern.search(entry.url)), 0)
        hook: Callable[..., object] = self._queue_of
        try:
            entry.queue = storable(str(self._queue_of(entry.url)))[:500]
            for hook in hooks.filter_url.functions:
                if hook(candidate(entry)) is False:
                    entry.refusal = f"filtered by {getattr(hook, '__name__', 'a hook')}"
                    return []
            for rank_hook in hooks.rank_url.functions:
                hook = rank_hook
                if (rank := rank_hook(candidate(entry))) is not None:
                    entry.priority = read_priority(rank)
        except Exception as error:
            entry.queue = entry.queue or host_of(entry.url)
            return [hook_problem(entry, hook, error)]
        return []
