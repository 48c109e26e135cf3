"""Templates from other scrapers' descriptions of a site."""

import re
import unicodedata
from typing import Any

from webjig.authoring.importers.crawl4ai import from_crawl4ai
from webjig.authoring.importers.web_scraper import from_web_scraper
from webjig.authoring.learn.from_pages import Learned
from webjig.authoring.learn.patterns import url_pattern
from webjig.errors import UsageError
from webjig.language.template.compile import compile_template
from webjig.page.urls import absolute, fetchable


def import_template(data: dict[str, Any], url: str | None) -> Learned:
    """The notes name whatever has no equivalent. `url` is a page to start from."""
    notes: list[str] = []
    if url and not (url := fetchable(absolute(url))):
        raise UsageError("--url must be an http or https URL")
    try:
        if "selectors" in data:
            template = from_web_scraper(data, notes)
        elif "baseSelector" in data:
            template = from_crawl4ai(data, notes)
            template |= {"url_pattern": url_pattern([url], is_list=True), "links": "matching"} if url else {}
        else:
            raise UsageError(
                'it is neither a Web Scraper sitemap (with "selectors") nor a crawl4ai schema (with "baseSelector")'
            )
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = (
            f"a selector or field lacks {error}"
            if isinstance(error, KeyError)
            else "a part of it has the wrong type"
        )
        raise UsageError(f"it can't be imported: {cause}") from None
    name = unicodedata.normalize("NFC", str(template["name"]))
    template["name"] = re.sub(r"[^\w.-]+", "-", name).strip("-")[:200] or "imported"
    template["seeds"] = [url] if url else template["seeds"]
    if not template["seeds"]:
        notes.append(
            "it names no page, so give the template seeds and a url_pattern, or import it with --url"
        )
    template["script"] = template.pop("script")
    compile_template(template)
    return Learned(template, list(dict.fromkeys(notes)))
