"""Lower-level helpers that the built-in steps and functions use.

Any plug-in may import them. Unlike `webjig.plugin` itself, they may change between releases.
"""

from webjig import limits
from webjig.errors import suggestion
from webjig.language.expressions import Expression
from webjig.language.expressions.formatting import formatted
from webjig.language.expressions.methods import in_order
from webjig.language.expressions.values import (
    CONTAINERS,
    MOST_ITEMS,
    as_key,
    as_object,
    check_count,
    check_length,
    checked_number,
    distinct,
    from_python,
    items_of,
    kind_of,
    measure,
    to_text,
)
from webjig.language.parsing.dates import read_date, utc_text
from webjig.language.parsing.numbers import decimal_mark_of, read_number
from webjig.language.parsing.validation import Schema, shown
from webjig.language.plugins.function import Key, SecretName, compiled_regex
from webjig.language.plugins.processor import Process
from webjig.language.plugins.step import Example
from webjig.language.records.pipeline import check_required
from webjig.language.records.values import (
    RESERVED_FIELDS,
    as_text,
    copy_json,
    copy_record,
    is_empty,
    json_bytes,
)
from webjig.language.runtime import secrets
from webjig.language.runtime.context import Item, plain, yield_periodically
from webjig.language.template.headers import checked_headers
from webjig.language.template.seeds import read_priority
from webjig.language.template.step_compiler import located
from webjig.page.currencies import CURRENCY, currency_code
from webjig.page.documents.reading import workbook_rows
from webjig.page.documents.rows import cell_text, csv_rows, title_rows
from webjig.page.encoding import known_encoding
from webjig.page.images import LAZY_SOURCES, image_source
from webjig.page.markdown import markdown_of
from webjig.page.page import DECODER
from webjig.page.pagination import find_next_page
from webjig.page.parsing.form_owners import CONTROLS
from webjig.page.prices import current_price_text
from webjig.page.pruning import hidden_descendants, without
from webjig.page.selectors import JmesPath, Selector, selector
from webjig.page.text import lines_of, markup_of, srcset_candidates, text_of
from webjig.page.urls import absolute, crawlable, fetchable, form_codec, origin_of, userinfo_of

__all__ = [
    "CONTAINERS",
    "CONTROLS",
    "CURRENCY",
    "DECODER",
    "LAZY_SOURCES",
    "MOST_ITEMS",
    "RESERVED_FIELDS",
    "Example",
    "Expression",
    "Item",
    "JmesPath",
    "Key",
    "Process",
    "Schema",
    "SecretName",
    "Selector",
    "absolute",
    "as_key",
    "as_object",
    "as_text",
    "cell_text",
    "check_count",
    "check_length",
    "check_required",
    "checked_headers",
    "checked_number",
    "compiled_regex",
    "copy_json",
    "copy_record",
    "crawlable",
    "csv_rows",
    "currency_code",
    "current_price_text",
    "decimal_mark_of",
    "distinct",
    "fetchable",
    "find_next_page",
    "form_codec",
    "formatted",
    "from_python",
    "hidden_descendants",
    "image_source",
    "in_order",
    "is_empty",
    "items_of",
    "json_bytes",
    "kind_of",
    "known_encoding",
    "limits",
    "lines_of",
    "located",
    "markdown_of",
    "markup_of",
    "measure",
    "origin_of",
    "plain",
    "read_date",
    "read_number",
    "read_priority",
    "secrets",
    "selector",
    "shown",
    "srcset_candidates",
    "suggestion",
    "text_of",
    "title_rows",
    "to_text",
    "userinfo_of",
    "utc_text",
    "without",
    "workbook_rows",
    "yield_periodically",
]
