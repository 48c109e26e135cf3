"""docs/reference/limits.md has the code's numbers."""

import re
from pathlib import Path

from webjig import limits
from webjig.crawl.settings import Settings
from webjig.fetch import cookies, retries
from webjig.fetch.browser import frame, window
from webjig.fetch.browser.network import traffic
from webjig.frontier import traps
from webjig.language.expressions import source, values
from webjig.page.trees import parse_html

DOC = Path(__file__).parents[2] / "docs/reference/limits.md"


def test_the_table_is_the_codes():
    defaults = Settings()
    deepest = parse_html("<div>" * 1000 + "<p>").select("p")[0]
    wanted = {
        "a page's body": [limits.BODY_BYTES],
        "XML or text": [limits.SITEMAP_BYTES],
        "URLs in a sitemap": [limits.SITEMAP_URLS],
        "a DOCX": [limits.DOCUMENT_UNPACKED_BYTES],
        "pages of a PDF": [limits.DOCUMENT_PAGES],
        "cells of": [limits.DOCUMENT_CELLS],
        "a download": [limits.DOWNLOAD_BYTES],
        "robots.txt": [limits.ROBOTS_BYTES],
        "a response's headers": [limits.HEADER_BYTES, limits.HEADER_LINES],
        "a whole request": [defaults.timeout],
        "`Retry-After`": [retries.LONGEST_RETRY_AFTER],
        "redirects": [limits.REDIRECTS],
        "a URL": [limits.URL_LENGTH],
        "a path": [traps.MOST_SEGMENTS, traps.MOST_REPEATS],
        "a query": [traps.MOST_PARAMETERS, traps.MOST_REPEATS],
        "`same_depth`": [defaults.max_chain],
        "links on": [limits.LINKS_PER_PAGE],
        "records from": [limits.RECORDS_PER_PAGE, limits.RECORD_BYTES_PER_PAGE],
        "a cookie": [cookies.MAX_SIZE],
        "cookies of": [cookies.MAX_PER_DOMAIN],
        "nesting of HTML": [len(list(deepest.ancestors))],  # with itself, less the document
        "nesting of a value": [limits.VALUE_NESTING],
        "nesting of an expression": [source._DEEPEST_SYNTAX],
        "a template": [limits.TEMPLATE_BYTES, limits.TEMPLATE_NESTING],
        "a file of": [limits.TEMPLATE_FILE_BYTES],
        "URLs from": [limits.SEEDS_PER_RANGE],
        "iterations of": [limits.WHILE_PASSES],
        "steps of": [limits.EXPRESSION_STEPS],
        "one text": [limits.EXPRESSION_VALUE_SIZE],
        "one list": [values.MOST_ITEMS],
        "a whole number": [values.INTEGER_BITS],
        "time in one": [limits.STUCK_SECONDS],
        "computing": [limits.PAGE_SECONDS],
        "a browser's wait": [frame.SETTLE_SECONDS],
        "a page's JavaScript": [defaults.timeout],
        "responses to": [traffic.RESPONSES_KEPT, limits.BODY_BYTES],
        "visits in": [window.VISITS_PER_WINDOW],
    }
    rows = re.findall(r"(?m)^\| (.+?) \| (\d.*?) \|", DOC.read_text().partition("\n## ")[0])
    stated = {
        next((start for start in wanted if what.startswith(start)), what): [
            int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", limit)
        ]
        for what, limit in rows
    }
    assert stated == wanted
