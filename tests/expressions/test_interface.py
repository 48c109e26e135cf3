"""What the template compiler and plug-ins rely on."""

import subprocess
import sys
from datetime import date

import pytest

from webjig.errors import StepError
from webjig.language.expressions import compile_expression, compile_script
from webjig.language.plugins.function import FUNCTIONS, function
from webjig.language.runtime.context import Context, Item
from webjig.page.page import Page


def test_an_expression_tells_what_it_uses():
    source = "[date(x) for x in rows] + [secret('KEY'), xpath('//a'), xpath('./b'), xpath('//c', body)]"
    expression = compile_expression(source, ["rows", "unused"])
    assert expression.variables == {"rows", "body"}
    assert expression.secrets == {"KEY"}
    assert expression.functions == {"pubDate", "secret", "xpath"}
    assert expression.absolute_xpaths == ("//a",)


def test_value_is_the_argument_only_when_asked(context_on):
    context = context_on(scopes=[{"value": "variable"}])
    assert compile_expression("value", ["value"], takes_value=True)(context, "argument") == "argument"
    assert compile_expression("value", ["value"])(context, "argument") == "variable"


def test_a_script_sets_the_nearest_variable_or_makes_one(context_on):
    context = context_on(scopes=[{"total": 1}, {}])
    script = compile_script("total += 1\nfresh = total\nrecord = {}", ["total"])
    script(context)
    assert script.assigned == {"total", "fresh"}
    assert context.scopes == [{"total": 2}, {"fresh": 2}]


def test_selectors_start_at_the_loops_item(context_on):
    context = context_on("<p><b>1</b><p><b>2</b>")
    context.tab.document = None
    context.loop_item = Item(context.page.tree.select("p")[1], context.page, None)
    assert compile_expression("[css('b'), xpath('./b'), xpath('//b')]", [])(context) == ["2", "2", "1"]


def test_a_secret_is_only_a_placeholder(context_on, monkeypatch):
    monkeypatch.setenv("WEBJIG_SECRET_KEY", "hunter22")
    assert compile_expression("secret('KEY')", [])(context_on()) == "__secret.KEY.__"


def test_xhr_reads_the_replies_that_match(context_on):
    context = context_on()
    for path, body in (("api?p=1", b"[1]"), ("api?p=2", b"[2]"), ("other", b"<p>")):
        context.page.responses.append(Page(f"https://shop.example/{path}", body))
    expression = compile_expression("[xhr('/api'), xhr_all('/api'), xhr('/none')]", [])
    assert expression(context) == [[2], [[1], [2]], None]


def test_a_plug_ins_function_is_checked_and_gives_json(context_on, monkeypatch):
    monkeypatch.setattr(FUNCTIONS, "_parts", dict(FUNCTIONS.all()))

    @function
    def new_years(context: Context, first: int, count: int = 2):
        return (date(first + context.depth + n, 1, 1) for n in range(count))

    assert FUNCTIONS.all()["new_years"].signature == "new_years(first, count=2)"
    assert compile_expression("new_years(2000)", [])(context_on(depth=1)) == ["2001-01-01", "2002-01-01"]
    with pytest.raises(StepError, match="first must be a whole number, not text"):
        compile_expression("new_years(url)", [])(context_on())
    with pytest.raises(StepError, match=r"new_years\(\): year"):
        compile_expression("new_years(0)", [])(context_on())


def test_a_table_of_100_000_rows_is_within_the_limits(context_on):
    context = context_on("<table><tr><th>n<th>x" + "<tr><td>1<td>a" * 100_000)
    assert compile_expression("sum(int(row['n']) for row in table('table'))", [])(context) == 100_000


def test_loading_the_functions_leaves_slow_libraries_alone():
    code = (
        "import sys; from webjig.language.plugins.registry import load_plugins;"
        "load_plugins(['webjig_processors.functions']); print({'dateparser', 'jmespath'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
