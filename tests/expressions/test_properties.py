"""Seeded properties of the parsers. bench/fuzz/ searches the same ground for longer."""

import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from webjig.errors import StepError, TemplateError
from webjig.language.expressions import compile_expression
from webjig.language.parsing.dates import read_date
from webjig.language.parsing.numbers import read_number
from webjig_processors.functions.javascript import js_object

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
NOW = datetime(2024, 6, 15, tzinfo=UTC)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
FORMS = ["({} + {})", "({} * {})", "({} % {})", "({} ** {})", "{}[{}]", "[{}, {}]", "({} in {})", "({} < {})"]
FORMS += ["max({}, {})", "({}).join({})", "zip({}, {})", "[{} for x in {}]", "{{{}: {}}}", "round({}, {})"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["0", "7", "-1.5", "'a%s'", "null", "true", "[]", "record", "10 ** 9"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@seeded
@given(source=EXPRESSIONS)
def test_an_expression_gives_json_or_points_at_its_fault(source, context_on):
    try:
        result = compile_expression(source, [])(context_on())
    except (TemplateError, StepError) as error:
        assert str(error).endswith("^")
    else:
        assert json.loads(json.dumps(result, allow_nan=False)) == result


@seeded
@given(JSON)
def test_js_object_reads_json_inside_a_looser_literal(value):
    assert js_object(f"var x = {{value: {json.dumps(value)},}};") == {"value": value}


@seeded
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]), st.sampled_from(["", " €"]))
def test_a_printed_amount_is_read_back(cents, marks, currency):
    assert read_number(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)) + currency) == cents / 100


@seeded
@given(
    st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(
        ["%B %d, %Y %I:%M %p", "%a, %d %b %Y %H:%M GMT", "%Y年%m月%d日 %H时%M分", "%d.%m.%Y %H:%M"]
    ),
)
def test_a_printed_date_is_read_back(moment, form):
    wanted = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    assert read_date(moment.strftime(form), NOW, UTC, None) == wanted


@seeded
@given(spans=st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1), min_size=1))
def test_a_table_is_a_rectangle_whatever_its_spans(spans, context_on):
    html = "".join("<tr>" + "".join(f"<td rowspan={r} colspan={c}>x" for r, c in row) for row in spans)
    rows = compile_expression("table('table')", [])(context_on(f"<table>{html}"))
    assert len(rows) == len(spans)
    assert len({tuple(row) for row in rows}) == 1
