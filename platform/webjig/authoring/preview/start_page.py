"""Keeping a template's seeds and pattern in step with the page that it is previewed on."""

import re
from contextlib import suppress
from typing import Any, Literal

from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview.outline import Picked, item_loop
from webjig.language.template.compiled import Template
from webjig.page.page import Page
from webjig.page.pagination import find_next_page
from webjig.page.urls import site_of

# "replace" and "add" make the page a seed. "pattern" only lets the template read it.
SeedChange = Literal["replace", "add", "pattern"]
CREDENTIAL_KEYS = ("login", "auth", "headers")


def seed_for(url: str) -> str:
    """Braces and brackets would be taken for parameters and ranges."""
    origin, path = re.split(r"(?<!/)(?=/(?!/))|$", url, maxsplit=1)
    return origin + path.replace("{", "%7B").replace("[", "%5B").replace("]", "%5D")


def _seed_sites(template: Template) -> set[str]:
    sites = set()
    for seed in template.seeds:
        with suppress(ValueError):  # it needs a parameter
            sites.add(site_of(next(seed.urls(dict.fromkeys(seed.parameters, "1")))))
    return sites


def why_unreached(template: Template, asked: str, page: Page) -> str | None:
    """Why a crawl would not give what the preview shows. `asked` is the address before redirects."""
    sites = _seed_sites(template)
    if sites and not template.allow and sites.isdisjoint(map(site_of, (asked, page.url))):
        return f"A crawl starts at {', '.join(sorted(sites))}, so it would not come to this page."
    if not template.pattern.search(page.url):
        return (
            "A crawl would not read this page, since its address does not match the template's url_pattern."
        )
    return None


def start_at(template: Template, asked: str, page: Page, change: SeedChange) -> Picked:
    body: dict[str, Any] = dict(template.body)
    seeds, seed = body.get("seeds", []), seed_for(asked)
    following = [found.url] if (found := find_next_page(page)) and item_loop(body["script"]) else []
    urls = [page.url, *following]
    if not all(map(template.pattern.search, urls)):
        pattern = url_pattern(urls, is_list=bool(item_loop(body["script"])))
        body["url_pattern"] = pattern if change == "replace" else f"{body['url_pattern']}|{pattern}"
    if change == "pattern":
        return Picked(body, "The template now reads pages like this one too.")
    if change == "add":
        is_known = any(own.url == seed for own in template.seeds)
        return Picked(body | {"seeds": seeds + [seed] * (not is_known)}, "The crawl now starts here too.")
    body["seeds"] = [seeds[0] | {"url": seed} if seeds and isinstance(seeds[0], dict) else seed]
    is_other_site = site_of(asked) not in (_seed_sites(template) or [site_of(asked)])
    dropped = [key for key in CREDENTIAL_KEYS if is_other_site and body.pop(key, None)]
    note = f" The other site's {' and '.join(dropped)} is removed." if dropped else ""
    return Picked(body, f"The crawl now starts at this page.{note}")
