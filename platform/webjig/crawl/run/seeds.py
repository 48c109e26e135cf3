"""A run's seeds: which sites they make, which of them are due, and their entries."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from webjig.crawl.run.seed_files import read_seeds
from webjig.crawl.run.spec import GivenSeeds
from webjig.errors import UsageError
from webjig.fetch.credentials import Grants
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.language.runtime.request import url_key
from webjig.language.template.compiled import Template
from webjig.language.template.seeds import Seed
from webjig.page.urls import crawlable, endpoint_of, site_of

NOT_DUE = "seed not due"


def seed_name(template: Template, seed: Seed) -> str:
    return f"{template.name} {seed.url}"


class Seeds:
    """The templates' own seeds, and those that the user gives: a file, or a list."""

    def __init__(self, templates: Sequence[Template], params: Mapping[str, str], given: GivenSeeds) -> None:
        self._templates, self._params, self._given = templates, params, given

    def _urls(self, place: str, seed: Seed) -> Iterator[str]:
        try:
            yield from seed.urls(self._params)
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None

    def _own(self) -> Iterator[tuple[Template, Seed, Iterator[str]]]:
        for template in self._templates:
            for number, seed in enumerate(template.seeds):
                yield template, seed, self._urls(f"{template.name}: $.seeds[{number}]", seed)

    def _of_user(self) -> Iterator[tuple[str, int]]:
        placed: Iterable[tuple[str, Seed]]
        if isinstance(self._given, str | os.PathLike):
            placed = read_seeds(Path(self._given))
        else:
            placed = ((f"seeds[{number}]", Seed(url)) for number, url in enumerate(self._given or ()))
        return ((url, seed.priority) for place, seed in placed for url in self._urls(place, seed))

    def sites(self) -> tuple[dict[str, list[str]], list[tuple[str, int]]]:
        """Each site's templates, and every host and port that is named. Raises UsageError for a wrong seed."""
        sites: dict[str, list[str]] = {}
        endpoints: dict[tuple[str, int], None] = {}
        for template, _, urls in self._own():
            for url in urls:
                endpoints[endpoint_of(url)] = None
                if template.name not in (names := sites.setdefault(site_of(url), [])):
                    names.append(template.name)
        seedless = [template for template in self._templates if not template.seeds]
        for url, _ in self._of_user():
            endpoints[endpoint_of(url)] = None
            if site_of(url) not in sites:
                sites[site_of(url)] = [template.name for template in self._adopters(url, seedless)]
        if not sites:
            named = ", ".join(template.name for template in self._templates)
            raise UsageError(f'there is no seed to start from: give {named} "seeds", or pass --seeds FILE')
        return sites, list(endpoints)

    def grants(self, sites: Mapping[str, Sequence[str]]) -> Grants:
        grants, own_sites = Grants(), set()
        for template, _, urls in self._own():
            for url in urls:
                grants.add(url, [template.name])
                own_sites.add(site_of(url))
        for url, _ in self._of_user():
            # A list of URLs can't send a template's credentials in clear to a site that its own seeds name.
            site = site_of(url)
            grants.add(url, () if site in own_sites else sites.get(site, ()))
        return grants

    def _adopters(self, url: str, seedless: list[Template]) -> Sequence[Template]:
        """Whose site a given seed makes, and so whose headers go there. In doubt, nobody's."""
        if len(self._templates) == 1:
            return self._templates
        matching = [template for template in self._templates if template.pattern.search(url)]
        return [template for template in matching if template in seedless] or seedless

    def resting(self, seeded_at: Mapping[str, float], now: float, only_timed: bool) -> dict[str, float]:
        """The seeds that are not due, each with the time when it will be."""
        waiting = {}
        for template, seed, _ in self._own():
            last = seeded_at.get(name := seed_name(template, seed))
            if last is not None and (seed.every or only_timed):
                due_at = last + seed.every if seed.every else float("inf")
                if due_at > now:
                    waiting[name] = due_at
        return waiting

    def names(self) -> set[str]:
        return {seed_name(template, seed) for template, seed, _ in self._own()}

    def entries(self, scope: Scope, resting: set[str], with_given: bool) -> Iterator[Entry]:
        """Seeds that rest come last, as skipped, so that a link to one does not fetch it before its time."""

        def entry(
            url: str, priority: int, templates: Sequence[Template], refusal: str | None = None
        ) -> Entry:
            url = scope.cleaned(
                crawlable(url, any(template.in_browser for template in templates), is_explicit=True) or url
            )
            depth = max(template.keys.max_depth for template in templates)
            return Entry(
                url_key(url), url, depth_left=depth, priority=priority, refusal=refusal or scope.denial(url)
            )

        for template, seed, urls in self._own():
            if seed_name(template, seed) not in resting:
                yield from (entry(url, seed.priority, [template]) for url in urls)
        for url, priority in self._of_user() if with_given else ():
            yield entry(url, priority, scope.owners(url) or self._templates)
        for template, seed, urls in self._own():
            if seed_name(template, seed) in resting:
                yield from (entry(url, seed.priority, [template], NOT_DUE) for url in urls)
