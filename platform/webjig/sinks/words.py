"""Cutting values into the words that searches compare."""

import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache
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
_NOT_ASCII = re.compile(r"([^\x00-\x7f][^\x00-\x7f]*)")  # searched much faster than with +
_LONGEST_KEPT = 30
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9:.]+(?:Z|[+-][0-9:]+)?)?")


def folded(text: str) -> str:
    """Without accents or differences of width. Whatever separates its words is ASCII, and only ASCII has case.

    So FTS5's `ascii` tokenizer finds the same words in it as `split_folded`.
    """
    if text.isascii():
        return text
    parts = _NOT_ASCII.split(text)
    parts[1::2] = [_kept_run(run) if len(run) <= _LONGEST_KEPT else _folded_run(run) for run in parts[1::2]]
    return "".join(parts)


def _folded_run(run: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", run).casefold()).translate(_PLAIN_LETTERS)
    # Each x stands for a neighbouring letter, which the run may continue.
    return " ".join(WORD.findall(f"x{unicodedata.normalize('NFC', plain)}x"))[1:-1]


_kept_run = lru_cache(maxsize=20_000)(_folded_run)


def split_folded(text: str) -> list[str]:
    return text.encode().translate(_ASCII_WORDS).decode().split()


def words(text: str) -> list[str]:
    """Without case, accents or differences of width."""
    return split_folded(folded(text))


def shortened(found: list[str]) -> list[str]:
    """Each word cut to the length that searches compare."""
    return (
        [word[:LONGEST_WORD] for word in found] if max(map(len, found), default=0) > LONGEST_WORD else found
    )


def index_words(text: str) -> list[str]:
    return shortened(words(text))


def is_stemmable(word: str) -> bool:
    return 1 < len(word) <= 40 and (word.isalpha() or not (word.isascii() or any(map(str.isdigit, word))))


def leaves(value: Any) -> list[Any]:
    """The strings, numbers and booleans in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return [] if value is None else [value]
    found = []
    for item in value:
        if type(item) is str:
            found.append(item)
        else:
            found += leaves(item)
    return found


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
