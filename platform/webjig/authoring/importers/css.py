"""Other scrapers' CSS in webjig's terms. In a loop, webjig's also matches the item itself, and theirs does not."""

import re

_TOKEN = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""", re.DOTALL)


def _split(css: str, separators: str) -> list[str]:
    """At the separators that are outside quotes and brackets."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(css):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if depth == 0 and len(token) == 1 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def under(outer: str, inner: str) -> str:
    """For what `inner` finds inside what `outer` finds, as jQuery's `find` has it."""
    return ", ".join(
        f"{start} {rest.removeprefix(':scope').strip()}".strip()
        for start in _split(outer, ",")
        for rest in _split(inner, ",")
    )


def descendants_matching(css: str) -> str:
    """As `querySelectorAll` has it: only the match need be inside the item, so `.list .item h2` works too."""
    parts = _split(css, ",")
    if (
        ":scope" in css
        or any(part[0] in ">+~" for part in parts)
        or all(len(_split(part, " >+~")) == 1 for part in parts)
    ):
        return under(":scope", css)
    return f":scope :is({css})"


def with_attribute(css: str, attribute: str) -> str:
    return ", ".join(f"{part}::attr({attribute})" for part in _split(css, ","))
