"""The regex that cuts a value out of a longer text, and does the same in other pages' texts.

It is made of three parts: what precedes the value, the value's shape, and what follows. Words of the
first text go into it only if they look like a label, or if the other texts have them too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from webjig.authoring.learn.fields.matching import DATE_SHAPES, dissimilarity

Part = tuple[float, str]  # a cost, and a piece of a regex
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_CONNECTIVES = re.compile(
    r"(?i)\W*(?:(?:\w+ )?(?:by|von|par|por|door|di|av|af|from|on|in|at|of|no|sku|isbn|ref|id)\W*|\w[\w ]*[:：#]\s*)"
)
_SEPARATORS = (" | ", " - ", " – ", " — ", " · ", " • ", " / ", ", ", "; ", ": ")
_ANY, _LINE_END, _MOST_TRIED = ".+?", r"(?:\n|$)", 150


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def any_digits(text: str) -> str:
    """A regex for the text, with any number in the place of each of its own."""
    return re.sub(r"\d+", r"\\d+", escaped(text))


def _edge(text: str) -> str:
    return re.sub(r"\s*\n\s*", r"\\s+", any_digits(text))


def best_regex(text: str, start: int, end: int, others: Sequence[str], is_number: bool) -> Part | None:
    """The cost includes how badly it does on the other texts."""
    before, value, after = text[:start], text[start:end], text[end:]
    others = [other for other in dict.fromkeys(others) if other and other != text]
    shapes = _shapes(value, is_number, is_checked=len(others) > 2)
    if shapes[0][1] in DATE_SHAPES and len(re.findall(shapes[0][1], text)) == 1:
        parts = product([(0.0, "")], shapes[:1], [(0.0, "")])
    else:
        parts = product(_starts(before, others), shapes, _ends(after, value, others))
    tried: list[Part] = []
    for (start_cost, head), (shape_cost, shape), (end_cost, tail) in parts:
        is_optional = tail.endswith(("|$)", ")?$")) and tail != _LINE_END
        if (shape == _ANY and not (head and tail)) or (is_optional and shape != _ANY):
            continue
        cost = start_cost + shape_cost + end_cost + 0.3 * (not head and not tail)
        cost += 0.1 * (is_optional and not head.startswith("^"))
        shape = ".+" if shape == _ANY and tail in ("$", _LINE_END) else shape
        tried.append((cost, f"{head}({shape}){'' if shape == '.+' and tail != '$' else tail}"))
    best: Part | None = None
    for cost, regex in sorted(tried)[:_MOST_TRIED]:
        if best and cost >= best[0]:
            break
        pattern = re.compile(regex)
        if (own := pattern.search(text)) and own[1] == value:
            cost += sum(_fault(pattern, other, value) for other in others) / max(1, len(others))
            best = min(best, (cost, regex)) if best else (cost, regex)
    return best


def _fault(pattern: re.Pattern[str], text: str, example: str) -> float:
    if not (match := pattern.search(text)):
        return 5
    is_inside_word = any(
        0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in match.span(1)
    )
    is_uncut = match[1] == text
    return max(8 * dissimilarity(match[1], example), 6 * (is_inside_word and text.isascii()), 1.5 * is_uncut)


def _shapes(value: str, is_number: bool, is_checked: bool) -> list[Part]:
    """A narrow shape is the safer one, if other texts show that it is not too narrow."""
    if is_number:
        return [(0.0, r"\d[\d.,]*\d|\d" if " " not in value else r"\d[\d., ]*\d|\d")]
    if dates := [shape for shape in DATE_SHAPES if re.fullmatch(shape, value)]:
        return [(-0.8, dates[0]), (0.3, _ANY)]
    shapes = [(0.0, _ANY)]
    if re.search(r"\d", value) and len(_TOKEN.findall(value)) <= 8:
        exact = re.sub(r"\d+|[A-Z]+(?![a-z])|[^\W\d_]+|.", _shape_of_run, value)
        shapes += [(-0.1 if is_checked else 0.35, exact), (-0.15 if is_checked else 0.3, r"[\w.-]*\d[\w-]*")]
    return shapes + ([(0.4, r"\S+"), (0.5, r"[\w.-]+")] if " " not in value else [])


def _shape_of_run(run: re.Match[str]) -> str:
    text = run[0]
    return (
        r"\d+"
        if text.isdigit()
        else "[A-Z]+"
        if text.isupper()
        else r"[^\W\d]+"
        if text.isalpha()
        else escaped(text)
    )


def _cost_of_words(part: str, regex: str, is_label: bool, others: Sequence[str]) -> float:
    """Of a literal piece. The more of it that the other texts confirm, the less likely it is to match by chance."""
    tokens = len(_TOKEN.findall(part))
    if others and sum(bool(re.search(regex, other)) for other in others) >= 0.6 * len(others):
        return 0.3 - 0.07 * min(tokens, 4)
    if not re.search(r"[^\W\d]", part):
        return 0.2 + 0.1 * tokens
    return 0.4 - 0.1 * min(tokens, 3) if is_label else 2.5


def _starts(before: str, others: Sequence[str]) -> Iterator[Part]:
    if not before:
        yield from [(0.0, "^"), (1.0, "")]
        return
    yield 1.0, ""
    line = before.rpartition("\n")[2]
    if not line:
        yield 1.5, _after_lines(before)
    tokens = list(_TOKEN.finditer(line or before))
    for count in range(1, min(len(tokens), 3) + 1):
        part = (line or before)[tokens[-count].start() :]
        is_label = bool(_CONNECTIVES.fullmatch(part)) and (count < 3 or ":" in part)
        cost = _cost_of_words(part, regex := _edge(part), is_label, others)
        if part == before:
            yield cost - 0.05, f"^{regex}"
            yield cost + 0.3, f"^(?:{regex})?"
        yield cost, regex
    if len(tokens) > 1 and tokens[-1][0].isalpha() and line.endswith(" ") and len(others) > 2:
        # A word that only some texts have before the value, such as "The".
        shorter = islice(_starts(before[: len(before) - len(line) + tokens[-1].start()], others), 1, 5)
        yield from (
            (cost + 0.3, f"{regex}(?:{tokens[-1][0]} )?") for cost, regex in shorter if "(?:" not in regex
        )
    for separator in _SEPARATORS:
        if before.endswith(separator) and "\n" not in before:
            count = before.count(separator)
            yield (
                0.6,
                f"^(?:.*?{escaped(separator)}){{{count}}}" if count > 1 else f"^(?:.*?{escaped(separator)})?",
            )
            yield 0.7, f".*{escaped(separator)}"
    if before.endswith(" ") and (words := len(before.split())) <= 3 and "\n" not in before:
        yield 0.9, "^" + r"\S+ " * words


def _after_lines(before: str) -> str:
    count = sum(map(bool, before.split("\n")))
    return rf"^(?:.+\n+){{{count}}}"


def _ends(after: str, value: str, others: Sequence[str]) -> Iterator[Part]:
    line = after.partition("\n")[0]
    if not line:
        yield from [(0.0, _LINE_END if after else "$"), (0.7, "")]
        return
    yield 0.7, ""
    tokens = list(_TOKEN.finditer(line))
    for count in range(1, min(len(tokens), 3) + 1):
        end = tokens[count - 1].end()
        part = line[: end + (line[end : end + 1] == " " and not line[end - 1].isalnum())]
        is_label = part.rstrip().endswith(":") or (value[-1].isdigit() and count == 1 and part.islower())
        cost = _cost_of_words(
            part, regex := _edge(part), is_label or bool(_CONNECTIVES.fullmatch(part)), others
        )
        yield cost, regex
        yield cost - 0.02, f"(?:{regex}|$)"  # other pages may lack the suffix
        if part == after:
            yield cost - 0.04, f"(?:{regex})?$"
    for separator in _SEPARATORS[:7]:
        if line.startswith(separator) and line.count(separator) == 1:  # the last one, as before a site's name
            yield 0.22, f"(?:{escaped(separator)}[^{separator.strip()}]*)?$"
    if line.startswith(" ") and (words := len(line.split())) <= 3:
        yield 1.2, r" \S+" * words + "$"
