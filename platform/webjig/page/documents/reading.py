"""A document as a tree, with an error that says why if it can't be read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from turbohtml import Document

from webjig import limits
from webjig.errors import LimitError, MissingPartError, StepError
from webjig.page.documents.formats import Format
from webjig.page.documents.rows import Value
from webjig.page.trees import parse_html


def document_tree(content: bytes, format: Format) -> Document:
    with _explained(content, format):
        if format == "PDF":
            from webjig.page.documents.pdf import pdf_html as to_html
        elif format == "DOCX":
            from webjig.page.documents.docx import docx_html as to_html
        else:
            from webjig.page.documents.xlsx import xlsx_html as to_html
        return parse_html(to_html(content))


def workbook_rows(content: bytes, sheet: str | int | None) -> list[list[Value]]:
    with _explained(content, "XLSX"):
        from webjig.page.documents.xlsx import sheet_rows

        return sheet_rows(content, sheet)


@contextmanager
def _explained(content: bytes, format: Format) -> Iterator[None]:
    if format == "encrypted Office":
        raise StepError("the document is encrypted, and needs a password")
    if format == "old Office":
        raise StepError("the document is in an old Office format (.doc or .xls); only DOCX and XLSX are read")
    try:
        if format != "PDF":
            _check_unpacked_size(content, format)
        yield
    except ImportError:
        raise StepError(str(MissingPartError.extra(f"reading a {format} file", "documents"))) from None
    except StepError:
        raise
    except Exception as error:  # the libraries raise whatever their parsers run into
        raise StepError(f"the {format} file is damaged: {error!s:.200}") from None


def _check_unpacked_size(content: bytes, format: Format) -> None:
    """zipfile never reads more of a part than its declared size."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
    if size > limits.DOCUMENT_UNPACKED_BYTES:
        raise LimitError(f"the {format} file unpacks to more than {limits.DOCUMENT_UNPACKED_BYTES:,} bytes")
