"""A PDF file's text as HTML. PDFium gives the lines in the order in which they were drawn."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from html import escape
from math import hypot

import pypdfium2
import pypdfium2.raw as pdfium

from webjig import limits
from webjig.errors import LimitError, StepError
from webjig.page.documents.markup import document_html, given_title
from webjig.page.documents.paragraphs import Line, Paragraph, paragraphs_by_page

_PDFIUM = threading.Lock()  # it is not thread-safe, even between documents
_BREAKING_HYPHEN = "\ufffe\x02"  # PDFium's marks for one at the end of a line
_LINE = re.compile(f"[^\r\n{_BREAKING_HYPHEN}]+[{_BREAKING_HYPHEN}]?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(?:(Z)|([+-]\d\d)'?(\d\d))?)?")
_ELEMENTS = {
    "li": "<ul><li>{}</li></ul>",
    "header": "<header><p>{}</p></header>",
    "footer": "<footer><p>{}</p></footer>",
}
_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx|-medi", re.IGNORECASE)


def pdf_html(content: bytes) -> str:
    with _PDFIUM, closing(_open(content)) as document:
        if len(document) > limits.DOCUMENT_PAGES:
            raise LimitError(f"the PDF file has more than {limits.DOCUMENT_PAGES:,} pages")
        lines = list(_lines_by_page(document))
        if not any(lines):
            raise StepError("the PDF file has no text: it is probably scanned, and would need OCR")
        about = document.get_metadata_dict()
    pages = paragraphs_by_page(lines)
    heading = next((each.text for each in pages[0] if each.tag == "h1"), None)
    title = given_title(about["Title"]) or heading
    return document_html(map(_html, pages), title, about["Author"], _iso_date(about["CreationDate"]))


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise StepError("the PDF file is encrypted, and needs a password") from None
        raise StepError("the PDF file is damaged, or was cut short") from None


def _lines_by_page(document: pypdfium2.PdfDocument) -> Iterator[list[Line]]:
    characters = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text_page:
            count = text_page.count_chars()
            characters += count
            if characters > limits.BODY_BYTES:
                raise LimitError(f"the PDF file has more than {limits.BODY_BYTES:,} characters")
            text = text_page.get_text_range()
            if len(text) != count:  # positions in the text must be those of PDFium's characters
                text = "".join(
                    chr(min(pdfium.FPDFText_GetUnicode(text_page.raw, at), 0x10FFFF)) for at in range(count)
                )
            yield [line for match in _LINE.finditer(text) if (line := _line(text_page, match))]


def _line(text_page: pypdfium2.PdfTextPage, match: re.Match[str]) -> Line | None:
    written = match[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = " ".join(_UNPRINTABLE.sub("", written).translate(_LIGATURES).split())
    if not text:
        return None
    places = [match.start() + at for at, letter in enumerate(match[0]) if not letter.isspace()]
    first, middle, last = places[0], places[len(places) // 2], places[-1]
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(text_page.raw, middle, x, y)
    return Line(
        text + "-" * (written[-1] in _BREAKING_HYPHEN),
        left=text_page.get_charbox(first, loose=True)[0],
        right=text_page.get_charbox(last, loose=True)[2],
        baseline=y.value,
        size=sorted(_font_size(text_page, at) for at in (first, middle, last))[1],
        is_bold=_is_bold(text_page, first) and _is_bold(text_page, last),
    )


def _font_size(text_page: pypdfium2.PdfTextPage, at: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text_page.raw, at, matrix)
    size: float = pdfium.FPDFText_GetFontSize(text_page.raw, at) * hypot(matrix.c, matrix.d)
    return round(abs(size) * 2) / 2 or 1


def _is_bold(text_page: pypdfium2.PdfTextPage, at: int) -> bool:
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text_page.raw, at, name, len(name), ctypes.c_int())
    return bool(_BOLD_FONT.search(name.value))


def _html(paragraphs: list[Paragraph]) -> str:
    html = "".join(
        _ELEMENTS.get(each.tag, "<{1}>{0}</{1}>").format(escape(each.text), each.tag) for each in paragraphs
    )
    return html.replace("</ul><ul>", "")


def _iso_date(written: str) -> str | None:
    parts = _DATE.match(written)
    if not parts:
        return None
    day = "-".join(parts.group(1, 2, 3))
    zone = parts[7] or (f"{parts[8]}:{parts[9]}" if parts[8] else "")
    return f"{day}T{':'.join(parts.group(4, 5, 6))}{zone}" if parts[4] else day
