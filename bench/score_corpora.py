"""Scores URLs, trees, encodings, sitemaps and robots.txt against published answers: score_corpora.py FOLDER.

The corpora's URLs are only parsed, never fetched. The exit status is 1 unless every answer is right.
"""

import base64
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from webjig.frontier.robots import Robots
from webjig.page.encoding import known_encoding
from webjig.page.page import Page
from webjig.page.selectors import selector
from webjig.page.sitemaps import listed_by
from webjig.page.urls import absolute

Answers = Iterator[tuple[object, object, object]]  # the question, webjig's answer and the right one
URL = "http://corpus.example/"


def read(file: Path) -> Any:
    return json.loads(file.read_bytes())


def urls(folder: Path) -> Answers:
    for case in read(folder / "urls.json"):
        yield case["input"], absolute(case["input"], case["base"]), case["href"]


def xpaths(folder: Path) -> Answers:
    for name, texts in read(folder / "pages/xpaths.json").items():
        page = Page(URL, (folder / "pages" / name).read_bytes(), {"content-type": "text/html; charset=utf-8"})
        for query, text in texts.items():
            match = selector("xpath", query).first(page)
            yield (name, query), match and " ".join(match.text.split()), " ".join(text.split())


def encodings(folder: Path) -> Answers:
    for case in read(folder / "encodings.json"):
        page = Page(URL, base64.b64decode(case["html_base64"]), {"content-type": "text/html"})
        yield page.content[:200], known_encoding(page.encoding), known_encoding(case["encoding"])


def sitemaps(folder: Path) -> Answers:
    for case in read(folder / "sitemaps/index.json"):
        listed = listed_by(Page(URL, (folder / "sitemaps" / case["file"]).read_bytes()))
        yield case["file"], len(listed or []), case["urls"]


def robots(folder: Path) -> Answers:
    for case in read(folder / "robots.json"):
        content = case["robots"].encode() if "robots" in case else base64.b64decode(case["robots_base64"])
        allowed = Robots.parse(content, case["agent"], 0).allows(case["url"])
        yield (content[:200], case["agent"], case["url"]), allowed, case["allowed"]


def main(folder: Path) -> int:
    status = 0
    for corpus in (urls, xpaths, encodings, sitemaps, robots):
        answers = list(corpus(folder))
        wrong = [answer for answer in answers if answer[1] != answer[2]]
        print(f"{corpus.__name__:10} {len(answers) - len(wrong):,} of {len(answers):,}")
        for question, given, right in wrong:
            print(f"  {question!r}: {given!r:.100}, not {right!r:.100}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
