"""Finding the other forms of a query's words.

The index holds words as they are written. A query's word is replaced by all indexed words that have its stem, so
any language can be chosen for any search, and nothing needs indexing again.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import product, takewhile
from math import prod

import snowballstemmer

from webjig.errors import UsageError, suggestion
from webjig.sinks.contract import OWN_FIELDS
from webjig.sinks.search.query import And, Not, Or, Query, Term
from webjig.sinks.words import WORD, index_words, is_stemmable

MOST_PHRASES = 200  # for one phrase of the query
_CODES = dict(
    pair.split(":")
    for pair in "ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english es:spanish et:estonian "  # noqa: SIM905
    "eu:basque fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian it:italian "
    "lt:lithuanian nb:norwegian ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian ru:russian "
    "sr:serbian sv:swedish ta:tamil tr:turkish".split()
)
# The index has no accents, and these stemmers need them to recognise some endings.
_ACCENTED_ENDINGS = {
    "russian": [("(?<=[аеиоуыэюя])и", "й")],
    "french": [("e(?=e?s?$)", "é"), ("e(?=res?$)", "è")],
    "spanish": [("ion$", "ión"), ("i(?=a[sn]?$)", "í")],
    "portuguese": [("cao$", "ção"), ("coes$", "ções"), ("ao$", "ão"), ("oes$", "ões")],
}


def language_named(name: str) -> str:
    """From a name such as "english", or a code such as "en" or "en-GB"."""
    known = snowballstemmer.algorithms()
    language = _CODES.get(re.split("[-_]", name.lower())[0], name.lower())
    if language not in known:
        raise UsageError(f"can't stem {name!r}{suggestion(name, known) or '; there are ' + ', '.join(known)}")
    return language


class Stemmer:
    def __init__(self, language: str, words_starting: Callable[[str], list[str]]) -> None:
        self._language = language_named(language)
        self._stemmer = snowballstemmer.stemmer(self._language)
        self._words_starting = cache(words_starting)

    def expanded(self, query: Query) -> Query:
        match query:
            case And(parts) | Or(parts):
                return type(query)(tuple(map(self.expanded, parts)))
            case Not(part):
                return Not(self.expanded(part))
            case Term(field, text, False) if field not in OWN_FIELDS:
                written = {"".join(index_words(word)): word.lower() for word in WORD.findall(text)}
                choices = [self._forms(word, written.get(word, word)) for word in index_words(text)]
                if 1 < prod(map(len, choices)) <= MOST_PHRASES:
                    phrases = [" ".join(words) for words in product(*choices)][1:]
                    return Or((query, *(Term(field, phrase) for phrase in phrases)))
        return query

    def _stems(self, word: str) -> set[str]:
        accented = (re.sub(*ending, word) for ending in _ACCENTED_ENDINGS.get(self._language, ()))
        return {"".join(index_words(stem)) for stem in self._stemmer.stemWords(list({word, *accented}))}

    def _forms(self, word: str, as_written: str) -> list[str]:
        """The word itself is first."""
        if not is_stemmable(word):
            return [word]
        stems = self._stems(word) | self._stems(as_written)
        # A stem's last letter may be changed from the word's: "batteri" is that of "battery".
        columns = zip(word, *(stem[:-1] for stem in stems), strict=False)
        shared = word[: len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))]
        candidates = (other for other in self._words_starting(shared or word[0]) if is_stemmable(other))
        longest = max(map(len, stems)) + 12
        forms = (
            other
            for other in candidates
            if other != word and len(other) <= longest and self._stems(other) & stems
        )
        return [word, *sorted(forms)][:MOST_PHRASES]
