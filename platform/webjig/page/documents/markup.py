"""The HTML that every kind of document is turned into."""

import re
from collections.abc import Iterable
from html import escape

# What word processors write as the title when the author gave none.
_NO_TITLE = re.compile(
    r"\(?(?:untitled|anonymous|unbenannt)\)?[ \d-]*|microsoft word - .*|"
    r"(?:word )?document ?\d*|.*\.(?:docx?|html?|pdf|dvi|tex|indd|qxd|rtf)",
    re.I,
)
_NO_AUTHOR = re.compile(r"\(?anonymous\)?|unknown|admin(?:istrator)?|user|python-docx", re.I)


def given_title(title: str | None) -> str | None:
    title = " ".join((title or "").split())
    return None if not title or _NO_TITLE.fullmatch(title) else title


def document_html(
    pages: Iterable[str], title: str | None, author: str | None = None, created: str | None = None
) -> str:
    """`pages` are HTML; the rest is text."""
    head = f"<title>{escape(title)}</title>" if title else ""
    if author and not _NO_AUTHOR.fullmatch(author):
        head += f'<meta name="author" content="{escape(author)}">'
    if created:
        head += f'<meta name="date" content="{escape(created)}">'
    body = "".join(
        f'<section class="page" data-page="{number}">{page}</section>' for number, page in enumerate(pages, 1)
    )
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>"
