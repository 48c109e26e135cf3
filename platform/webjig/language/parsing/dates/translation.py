"""A date's words in other languages, put into English with dateparser's vocabularies.

Only its translation is used. Its parser makes a date of "12", "May" or "$5", and ours does not.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

# Tried after the page's own language. Each takes a few milliseconds to load.
_COMMON = ("es", "fr", "de", "pt", "ru", "it", "nl", "pl", "tr", "uk", "id", "cs", "sv")
_RARER = (
    *("zh", "ja", "ko", "ar", "vi", "th", "ro", "hu", "fi", "da", "nb", "el", "bg", "sk", "hr", "sr", "sl"),
    *("he", "fa", "hi", "bn", "ms", "tl", "ca", "lt", "lv", "et", "be", "ka", "en"),
)
_MOST_WORDS = 16
_MOST_LABEL_WORDS = 4
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
_YEAR_MARK = re.compile(r"(?<=\d{4}) ?(?:г|р|r|года|року)\b\.?")
_LONG_WORD = re.compile(r"[a-z]{4}|[^\x00-\x7f]")
_MERIDIEM = re.compile(r"\b[ap]m\b")


class Translation(NamedTuple):
    english: str
    language: str
    meridiem: str | None
    is_doubtful: bool  # as "2 set" is: 2 September in Italian, but more likely no date


def translations(text: str, locale: str | None) -> Iterator[Translation]:
    """The text in English, from each language that has all its words; then without labels at its ends."""
    words = _YEAR_MARK.sub(" ", text).split()
    if len(words) > _MOST_WORDS or not _LETTER.search(text):
        return
    own = (locale.partition("-")[0].replace("no", "nb"),) if locale else ()
    whole = " ".join(words)
    for language in dict.fromkeys((*own, *_COMMON, *_RARER)):
        yield from _translated(whole, language, language not in own and not _LONG_WORD.search(whole))
    numbered = [place for place, word in enumerate(words) if _DIGIT.search(word)]
    if not numbered:
        return
    starts = range(min(numbered[0], _MOST_LABEL_WORDS) + 1)
    ends = range(max(numbered[-1] + 1, len(words) - _MOST_LABEL_WORDS), len(words) + 1)
    parts = [words[start:end] for start in starts for end in ends if 1 < end - start < len(words)]
    for part in sorted(parts, key=len, reverse=True):
        for language in dict.fromkeys((*own, *_COMMON)):
            yield from _translated(" ".join(part), language, True)


@lru_cache(maxsize=256)
def _vocabulary(language: str) -> Any:
    from dateparser.languages.loader import default_loader

    try:
        return default_loader.get_locale(language)
    except (ValueError, IndexError):
        return None


@lru_cache(maxsize=8192)
def _translated(text: str, language: str, is_doubtful: bool) -> tuple[Translation, ...]:
    from dateparser.conf import settings

    vocabulary = _vocabulary(language)
    if vocabulary is None or not vocabulary.is_applicable(text, strip_timezone=False, settings=settings):
        return ()
    english = " ".join(vocabulary.translate(text, keep_formatting=False, settings=settings).split())
    # Of "vor 1 Jahr, 2 Monaten", the vocabulary knows only the first part as a phrase.
    english = re.sub(r" ago((?: \d+ (?:month|week|day|hour|minute|second))+)$", r"\1 ago", english)
    meridiem = None if ":" in english else _MERIDIEM.search(english)
    if meridiem:
        english = english.replace(meridiem[0], "")
    return (Translation(english, language, meridiem[0] if meridiem else None, is_doubtful),)
