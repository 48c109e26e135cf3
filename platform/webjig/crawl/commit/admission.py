"""From links to the frontier: duplicate removal, traps, hooks, priorities and queues."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from webjig.crawl.changes.visits import Links
from webjig.crawl.commit import hooks
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, suggestion
from webjig.frontier.contract import CUT, SKIPPED, Effects, Entry, Frontier, merged
from webjig.frontier.queues import QUEUE_POLICIES, leased_name
from webjig.frontier.scope import Scope, is_guess
from webjig.frontier.seen import SEEN_FILTERS, Verdict
from webjig.frontier.traps import too_long, trap_in
from webjig.language.plugins.registry import Registry, is_built_in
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


def _candidate(entry: Entry) -> hooks.Candidate:
    return hooks.Candidate(entry.url, entry.depth, entry.found_on, entry.priority)


def _hook_problem(entry: Entry, hook: Callable[..., object], error: Exception) -> Problem:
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
        self._has_built_in_queues = is_built_in(QUEUE_POLICIES.modules[settings.queue])
        self._hooks = hooks.HookCaller()
        self._seen = chosen(SEEN_FILTERS, "dedupe", settings.dedupe)(settings.bloom_error_rate)
        self._rules = scope.priorities
        if self._seen.needs_all and not frontier.is_shared:
            for entry in frontier.entries():
                self._seen.add(entry)

    @property
    def expected_priority(self) -> Callable[[str], float] | None:
        """Gives the highest priority that a link to a URL may get. None if links get none."""
        if hooks.rank_url.functions:
            return lambda url: math.inf
        return self._priority_by_rule if self._rules else None

    def _priority_by_rule(self, url: str) -> int:
        return next(iter(self._rules.search(url)), 0)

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
        new = [
            entry
            for entry in admitted
            if entry.depth_left >= 0 and (entry.key not in known or known[entry.key].state == CUT)
        ]
        problems += self._apply_rules([entry for entry in new if not entry.refusal])
        for entry in new:
            if entry.first_state == SKIPPED:
                problems += uncarried(entry, str(entry.refusal))
            elif self._frontier.is_shared:
                host = host_of(entry.url)
                entry.queue = leased_name(
                    entry.queue, host, entry.key[0] % self._settings.politeness(host).slots
                )
        for entry in admitted:
            old = known.get(entry.key)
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

    def _apply_rules(self, entries: list[Entry]) -> list[Problem]:
        """Sets each entry's queue, refusal and priority."""
        problems: list[Problem] = []
        for entry in entries:
            if self._rules and not entry.priority:
                entry.priority = self._priority_by_rule(entry.url)
            entry.queue = self._queue_of(entry.url) if self._has_built_in_queues else host_of(entry.url)
        if not self._has_built_in_queues:
            for entry, name in self._call(self._queue_of, entries, problems, lambda entry: entry.url):
                entry.queue = storable(str(name))[:500]
        for filter_hook in hooks.filter_url.functions:
            for entry, is_wanted in self._call(filter_hook, entries, problems):
                if is_wanted is False:
                    entry.refusal = f"filtered by {getattr(filter_hook, '__name__', 'a hook')}"
            entries = [entry for entry in entries if not entry.refusal]
        for rank_hook in hooks.rank_url.functions:
            for entry, rank in self._call(rank_hook, entries, problems):
                try:
                    entry.priority = entry.priority if rank is None else read_priority(rank)
                except (ValueError, TypeError) as error:
                    problems.append(_hook_problem(entry, rank_hook, error))
        return problems

    def tell_taken(self, entries: list[Entry]) -> list[Problem]:
        problems: list[Problem] = []
        for hook in hooks.url_taken.functions:
            self._call(hook, entries, problems)
        return problems

    def _call(
        self,
        function: Callable[[Any], Any],
        entries: list[Entry],
        problems: list[Problem],
        argument: Callable[[Entry], Any] = _candidate,
    ) -> list[tuple[Entry, Any]]:
        """The entries for which a user's function gave a result. Its failures are added to `problems`."""
        results = list(
            zip(entries, self._hooks.map(function, [argument(entry) for entry in entries]), strict=False)
        )
        problems += [
            _hook_problem(entry, function, each) for entry, each in results if isinstance(each, Exception)
        ]
        return [pair for pair in results if not isinstance(pair[1], Exception)]
