"""A crawl's seeds: which sites they make, and their entries."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from webjig.crawl.run.seed_files import read_seeds
from webjig.crawl.run.spec import GivenSeeds
from webjig.crawl.worker.config import signature
from webjig.errors import UsageError, without_passwords
from webjig.fetch.credentials import Grants
from webjig.frontier.contract import Entry
from webjig.frontier.scope import Scope
from webjig.language.runtime.request import url_key
from webjig.language.template.compiled import Template
from webjig.language.template.fields import page_definition
from webjig.language.template.seeds import Seed
from webjig.page.urls import crawlable, endpoint_of, site_of
from webjig.store.crawls.run_plan import RunPlan
from webjig.store.crawls.series import SeriesInfo

NOT_DUE = "seed not due"


GIVEN = ""  # stands for the site of the seeds that the user gives


@dataclass
class SeedGroup:
    """The URLs that one of a template's seeds stands for on one site, or the given seeds."""

    name: str
    site: str
    every: float | None = None
    only_url: str | None = None  # if there is just one
    template: Template | None = None
    seed: Seed | None = None


@lru_cache(maxsize=64)
def _seed_names(template: Template) -> frozenset[str]:
    return frozenset(seed_name(template, seed) for seed in template.seeds)


def seed_name(template: Template, seed: Seed) -> str:
    return f"{template.name} {without_passwords(seed.url)}"


def keys_of_removed_seeds(other: SeriesInfo, scope: Scope, templates: Collection[str]) -> set[bytes]:
    """Of the seeds that another series had of these templates, and that they no longer have. Drops their names."""
    keys: set[bytes] = set()
    for name in other.variants.keys() & set(templates):
        template = scope.by_name[name]
        present = _seed_names(template)
        removed = [seed for seed in other.seeds if seed.rpartition(" ")[0] == name and seed not in present]
        if removed:
            other.seeds = [seed for seed in other.seeds if seed not in removed]
            with suppress(ValueError):
                keys |= _keys([seed.rpartition(" ")[2] for seed in removed], other, scope)
                keys -= _keys([seed.url for seed in template.seeds], other, scope)
    return keys - _keys([seed.rpartition(" ")[2] for seed in other.seeds], other, scope) if keys else keys


def _keys(seeds: Iterable[str], series: SeriesInfo, scope: Scope) -> set[bytes]:
    urls = (url for seed in seeds for url in Seed(seed).urls(series.params))
    return {
        url_key(scope.cleaned(crawlable(url, in_browser, is_explicit=True) or url))
        for url in urls
        for in_browser in (False, True)
    }


class Seeds:
    """The templates' own seeds, and those that the user gives: a file, or a list."""

    def __init__(self, templates: Sequence[Template], params: Mapping[str, str], given: GivenSeeds) -> None:
        self._templates, self._params, self._given = templates, params, given
        self._definitions: dict[str, str] = {}

    def _urls(self, place: str, seed: Seed, only_samples: bool) -> Iterator[str]:
        try:
            yield from seed.urls(self._params, only_samples)
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from None

    def _own(self) -> Iterator[tuple[Template, Seed, Iterator[str]]]:
        """Each with samples of its URLs, since a range may stand for millions."""
        for template in self._templates:
            for number, seed in enumerate(template.seeds):
                yield (
                    template,
                    seed,
                    self._urls(f"{template.name}: $.seeds[{number}]", seed, only_samples=True),
                )

    def _of_user(self, only_samples: bool) -> Iterator[tuple[str, int]]:
        placed: Iterable[tuple[str, Seed]]
        if isinstance(self._given, str | os.PathLike):
            placed = read_seeds(Path(self._given))
        else:
            placed = ((f"seeds[{number}]", Seed(url)) for number, url in enumerate(self._given or ()))
        return (
            (url, seed.priority) for place, seed in placed for url in self._urls(place, seed, only_samples)
        )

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
        for url, _ in self._of_user(only_samples=True):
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
        for url, _ in self._of_user(only_samples=True):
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

    @cached_property
    def groups(self) -> dict[str, list[SeedGroup]]:
        """By site."""
        groups: dict[str, list[SeedGroup]] = (
            {GIVEN: [SeedGroup("given seeds", GIVEN)]} if self._given is not None else {}
        )
        for template, seed, urls in self._own():
            own: dict[str, SeedGroup] = {}
            for url in urls:
                group = own.setdefault(
                    site_of(url), SeedGroup("", site_of(url), seed.every, url, template, seed)
                )
                group.only_url = url if url == group.only_url else None
            for site, group in own.items():
                group.name = seed_name(template, seed) + f" at {site}" * (len(own) > 1)
                groups.setdefault(site, []).append(group)
        return groups

    @cached_property
    def own_sites(self) -> set[str]:
        return self.groups.keys() - {GIVEN}

    def groups_of(self, site: str | None) -> list[SeedGroup]:
        return (
            [group for own in self.groups.values() for group in own]
            if site is None
            else self.groups.get(site, [])
        )

    def templates_of(self, site: str | None) -> list[Template]:
        """Those that a pass over the site is for. Any other still runs on the pages that its pattern matches."""
        if not site:
            return list(self._templates)
        return [
            *dict.fromkeys(group.template for group in self.groups[site] if group.template),
            *self._seedless,
        ]

    @cached_property
    def _seedless(self) -> list[Template]:
        return [template for template in self._templates if not template.seeds]

    def definition(self, site: str) -> str:
        """A seed is due at once when this changes."""
        if site not in self._definitions:
            shapes = [(page_definition(t.body), t.keys.max_depth) for t in self.templates_of(site)]
            self._definitions[site] = signature(shapes).hex()
        return self._definitions[site]

    def due_groups(self, plan: RunPlan) -> list[SeedGroup]:
        not_due = set(plan.not_due)
        return [
            group
            for group in self.groups_of(plan.site)
            if group.name not in not_due and (group.site != GIVEN or plan.has_given_seeds)
        ]

    def due_sites(self, plan: RunPlan) -> set[str]:
        return {group.site for group in self.due_groups(plan)}

    def not_due_by_site(self, plan: RunPlan) -> dict[str, list[str]]:
        not_due, by_site = set(plan.not_due), dict[str, list[str]]()
        for group in self.groups_of(plan.site):
            if group.name in not_due:
                by_site.setdefault(group.site, []).append(group.name)
        return by_site

    def entries(self, scope: Scope, plan: RunPlan) -> Iterator[Entry]:
        """Seeds that are not due come last, as skipped, so that a link to one does not fetch it before its time."""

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

        def of_groups(are_due: bool) -> Iterator[Entry]:
            wanted: dict[tuple[Template, Seed], set[str]] = {}
            for group in self.groups_of(plan.site):
                if group.template and group.seed and are_due != (group.name in not_due):
                    wanted.setdefault((group.template, group.seed), set()).add(group.site)
            for (template, seed), sites in wanted.items():
                for url in (url for url in seed.urls(self._params) if site_of(url) in sites):
                    yield entry(url, seed.priority, [template], None if are_due else NOT_DUE)

        not_due = set(plan.not_due)
        yield from of_groups(are_due=True)
        for url, priority in self._of_user(only_samples=False) if plan.has_given_seeds else ():
            yield entry(url, priority, scope.owners(url) or self._templates)
        yield from of_groups(are_due=False)
