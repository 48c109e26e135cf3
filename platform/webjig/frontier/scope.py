"""Scope: which URLs belong to a crawl."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from webjig.frontier.pattern_index import PatternIndex
from webjig.language.template.compiled import Template
from webjig.page.urls import path_of, site_of

WIDTHS = ("none", "matching", "site")
_NOT_PAGES = frozenset(
    "7z aac apk avi avif bin bmp bz2 css deb dmg doc docx eot eps epub exe flac flv gif gz heic ico iso jar jpeg "  # noqa: SIM905
    "jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf pdf png ppt pptx psd rar rpm svg swf tar tgz "
    "tif tiff ttf wav webm webp whl wma wmv woff woff2 xls xlsx xz zip zst".split()
)
_SIGN_OUT = re.compile(r"(?i)\b(?:log|sign)[-_]?(?:out|off)\b")
_ENDS_LOGIN, _NO_PAGE = "it would end the login", "file is no page"


def is_guess(refusal: str) -> bool:
    """Whether it comes from a built-in rule, and not from the templates. The summary lists those."""
    return refusal == _ENDS_LOGIN or refusal.endswith(_NO_PAGE)


def _ending_of_no_page(name: str) -> str:
    """The file name's ending, if it says that the file is no page. A wiki's "File:a.png" is one."""
    _, dot, ending = name.rpartition(".")
    return ending if dot and ending.lower() in _NOT_PAGES and ":" not in name else ""


def _names_ending(pattern: re.Pattern[str], url: str, ending: str) -> bool:
    """Whether the pattern, which matches the URL, spells out that ending or depends on it."""
    if re.search(rf"(?i)[.(|:]{ending}(?![a-z0-9/])|\.{ending}", pattern.pattern):
        return True
    address, mark, query = url.partition("?")
    stem = address.partition("#")[0].removesuffix(ending)
    return not pattern.search(stem + re.sub("[A-Za-z]", "q", ending) + mark + query)


class Scope:
    """`sites` names each site's templates. A site with none is that of a seed which the user gave."""

    def __init__(
        self,
        templates: Sequence[Template],
        sites: Mapping[str, Sequence[str]],
        dropped_parameters: Iterable[str] = (),
    ) -> None:
        self.templates = templates
        self.by_name = {template.name: template for template in templates}
        self.sites = dict(sites)
        self.priorities = PatternIndex(rule for template in templates for rule in template.priorities)
        self._patterns = PatternIndex((template.pattern, template) for template in templates)
        self._allowing = PatternIndex((each, template) for template in templates for each in template.allow)
        self._denying_everywhere = [each for each in templates if each.deny and not each.seeds]
        self._has_deny_rules = any(template.deny for template in templates)
        self._in_browser = [template for template in templates if template.in_browser]
        self.has_checks = any(template.login or template.blocked for template in templates)
        self._has_logins = any(template.login for template in templates)
        names = "|".join(re.escape(name).replace(r"\*", "[^=&]*") for name in dropped_parameters)
        self._dropped = re.compile(rf"(?i)(?:{names})(?:=|$)") if names else None

    def copy(self) -> "Scope":
        """Each run needs its own, since a redirect may add a site to it."""
        other = copy.copy(self)
        other.sites = dict(self.sites)
        return other

    def add_site(self, site: str, of_seed: str) -> None:
        """A site that a seed has redirected to gets the templates of the seed's own site."""
        self.sites.setdefault(site, self.sites.get(of_seed, []))

    @property
    def drops_parameters(self) -> bool:
        return self._dropped is not None

    def matching(self, url: str) -> list[Template]:
        return self._patterns.search(url)

    def owners(self, url: str) -> list[Template]:
        """The templates on one of whose sites the URL is."""
        return [self.by_name[name] for name in self.sites.get(site_of(url), ())]

    def _allowed_by(self, url: str) -> list[Template]:
        return self._allowing.search(url) if self._allowing else []

    def _deciding(self, url: str) -> Sequence[Template]:
        """The templates that decide how the crawl goes on from this page."""
        allowing = self._allowed_by(url)
        deciding = self.owners(url) + [template for template in allowing if template.seeds]
        if deciding or not (allowing or site_of(url) in self.sites):
            return deciding
        return self.templates

    def links_from(self, url: str) -> str:
        """Which links are followed automatically from that page: "site", "matching" or "none"."""
        return max([template.links for template in self._deciding(url)], key=WIDTHS.index, default="none")

    def needs_browser(self, url: str) -> bool:
        """A page that no template matches may still have links that only a browser template's scripts make."""
        if not self._in_browser:
            return False
        if matching := self.matching(url):
            return any(template.in_browser for template in matching)
        return any(template.in_browser and template.links != "none" for template in self._deciding(url))

    def denial(self, url: str) -> str | None:
        """The `deny` rule that keeps the URL out."""
        if self._has_deny_rules:
            for template in (*self._denying_everywhere, *self.owners(url), *self._allowed_by(url)):
                for pattern in template.deny:
                    if pattern.search(url):
                        return f"deny {pattern.pattern} of {template.name}"
        return None

    def reaches(self, url: str) -> bool:
        """Whether a redirect or a sitemap may lead there."""
        return site_of(url) in self.sites or bool(self._allowed_by(url) or self.matching(url))

    def refusal(self, url: str, links: str) -> str | None:
        """Why a link to the URL is not followed automatically from a page with that `links` rule."""
        if links == "none":
            return "links is none"
        guess = None
        if not self._allowed_by(url):
            if site_of(url) not in self.sites:
                return "not on the crawl's sites"
            if ending := _ending_of_no_page(url.partition("?")[0].rpartition("/")[2]):
                if not any(_names_ending(template.pattern, url, ending) for template in self.matching(url)):
                    guess = f"a .{ending.lower()} {_NO_PAGE}"
            elif (
                self._has_logins and _SIGN_OUT.search(path_of(url)) and any(t.login for t in self.owners(url))
            ):
                guess = _ENDS_LOGIN
            if links == "matching" and not self.matching(url):
                return "links is matching, and no url_pattern matches"
        return self.denial(url) or guess

    def quick_file_test(self, links: str) -> Callable[[str], bool]:
        """Gives a test of whether a file in a followed folder is followed too. Where it fails, ask `refusal`."""
        if links != "site" or self._allowing or self._has_deny_rules or self._has_logins:
            return lambda name: False
        return lambda name: not _ending_of_no_page(name)

    def cleaned(self, url: str) -> str:
        """The URL without the parameters that the settings drop."""
        if self._dropped is None or ("?" not in url and ";" not in url):
            return url
        dropped = self._dropped.match
        url, mark, fragment = url.partition("#")
        path, _, query = url.partition("?")
        path = re.sub(r";([^/;]*)", lambda match: "" if dropped(match[1]) else match[0], path)
        query = "&".join(pair for pair in query.split("&") if not dropped(pair))
        return path + "?" * bool(query) + query + mark + fragment
