"""Cutting values into the words that searches compare."""

import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache
from itertools import filterfalse
from typing import Any

# Written without spaces, so each character is a word and a search for several is a phrase.
CJK = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED = CJK + "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer too
# Accents, the vowel points of Hebrew and Arabic, and characters that are not seen.
_IGNORED = "\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u200d\u2060"
_MARKS = _IGNORED + "\u0900-\u0963\u0966-\u0dff"  # \w also leaves out the vowel signs of India
WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_MARKS}])+")
_ACCENTS = re.compile(f"[{_IGNORED}]")
# Unicode does not count these as a letter with an accent, but people who lack them type them so.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ħ": "h", "ı": "i"}
)
LONGEST_WORD = 100
_ASCII_WORDS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_LONGEST_KEPT = 30
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9:.]+(?:Z|[+-][0-9:]+)?)?")


def words(text: str) -> list[str]:
    """Without case, accents or differences of width."""
    pieces = text.encode(errors="replace").translate(_ASCII_WORDS).decode().split()
    if text.isascii():
        return pieces
    found: list[str] = []
    start = 0
    for piece in filterfalse(str.isascii, pieces):
        at = pieces.index(piece, start)
        found += pieces[start:at]
        found += _kept_words(piece) if len(piece) <= _LONGEST_KEPT else _plain_words(piece)
        start = at + 1
    found += pieces[start:]
    return found


def _plain_words(text: str) -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)
    return WORD.findall(unicodedata.normalize("NFC", plain))


_kept_words = lru_cache(maxsize=20_000)(_plain_words)


def index_words(text: str) -> list[str]:
    """The words, each cut to the length that an index keeps."""
    found = words(text)
    if len(text) > LONGEST_WORD // 4 and max(map(len, found), default=0) > LONGEST_WORD:
        return [word[:LONGEST_WORD] for word in found]
    return found


def is_stemmable(word: str) -> bool:
    return 1 < len(word) <= 40 and (word.isalpha() or not (word.isascii() or any(map(str.isdigit, word))))


def leaves(value: Any) -> list[Any]:
    """The strings, numbers and booleans in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item)]
    return [] if value is None else [value]


def as_time(text: str) -> datetime | None:
    """The moment that an ISO date or time stands for; UTC unless it says otherwise."""
    if not _TIME.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def time_text(moment: datetime) -> str:
    """As records write it: 2024-03-05T06:30:00Z."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
