"""Seeded properties of the readers of responses, queries and files. bench/fuzz/ runs the same checks for longer."""

import csv
import io
import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parser_checks import CHECKS, context_on
from webjig.language.parsing.files import parse_json
from webjig_processors.functions.table import table

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
CELLS = st.text('ab1 ,;|\t"\né北', max_size=6).map(lambda text: f"x{text}y")
OBJECTS = st.dictionaries(
    st.text(), st.text('a"\\/*#,]}()\n') | st.lists(st.integers()), min_size=1, max_size=3
)


def mutated(data, random):
    for _ in range(random.randint(1, 4)):
        at, other = random.randint(0, len(data)), random.randint(0, len(data))
        put = random.choice([b"", random.randbytes(1), data[other : other + random.randint(1, 30)]])
        data = data[:at] + put + data[at + random.choice([0, 1, 8]) :]
    return data


@pytest.mark.parametrize("name", CHECKS)
def test_damaged_input_gives_a_sound_result_or_a_clear_error(name):
    check, samples = CHECKS[name]
    random = Random(name)
    for data in [*samples, *(mutated(random.choice(samples), random) for _ in range(100))]:
        check(data)


@seeded
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_a_written_csv_file_is_read_back(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("name", "note"), *rows])
    found = table(context_on(file.getvalue().encode(), "text/csv; charset=utf-8"))
    assert found == [{"name": name, "note": note} for name, note in rows]


@seeded
@given(OBJECTS, st.sampled_from(["%s", ")]}',\n%s", "/**/ jQuery1_2(%s);", "window.f && f(%s)"]))
def test_wrapped_json_is_read_back(data, wrapper):
    assert context_on((wrapper % json.dumps(data)).encode(), "application/json").page.data == data


@seeded
@given(OBJECTS)
def test_comments_and_trailing_commas_do_not_change_a_template(data):
    lines = json.dumps(data, indent=1).split("\n")
    lines[-2] += ","
    assert parse_json(" /* \" */ // it's\n".join(lines)) == data
