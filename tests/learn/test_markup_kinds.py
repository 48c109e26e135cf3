"""Markup that invites a plausible wrong value."""

import json
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

NAMES = ["Copper kettle", "Oak stool", "Linen apron", "Tea towel", "Desk lamp", "Wool rug"]


def rows(markup):
    return "".join(markup(n, f'<a class=name href="/p/{n}">{name}</a>') for n, name in enumerate(NAMES))


def learnt(author, content, examples=None, file="p.html"):
    Path(file).write_text(content if file != "p.html" else f"<meta charset=utf-8><h1>Goods</h1>{content}")
    learned = author.learn_template(file, url="https://a.example/list", examples=examples)
    return learned, author.try_template(learned.template, file).records


def icon(name, value):
    return f'<span><i class="fa fa-{name}"></i> {value}</span>'


CENTS = rows(
    lambda n, link: f"<div class=tile>{link}<p class=price><span>$</span><span>1{n}</span><sup>99</sup></div>"
)
ICONS = rows(
    lambda n, link: (
        f"<div class=home>{link}<p>{icon('bed', n) * (n != 2)}{icon('bath', n + 10)}{icon('car', n + 20)}</div>"
    )
)
SPANS = "<table><tr><th>Region<th>Name<th>People" + rows(
    lambda n, link: (
        f"<tr>{f'<td rowspan=3>Region {n}' * (n % 3 == 0)}<td>{link}<td>{n + 1},200<sup>[{n}]</sup>"
    )
)
REGIONS = ["Region 0"] * 3 + ["Region 3"] * 3
# name: (the markup, the examples, some fields' values)
CASES = {
    "cents in an element of their own": (CENTS, None, {"price": [10.99, 11.99, 12.99, 13.99, 14.99, 15.99]}),
    "the same, by example": (CENTS, {"title": NAMES[0], "price": 10.99}, {"title": NAMES}),
    "icons as labels": (ICONS, None, {"bed": [0, 1, None, 3, 4, 5], "bath": [10, 11, 12, 13, 14, 15]}),
    "icons, by example": (ICONS, {"title": NAMES[1], "baths": 11}, {"baths": [10, 11, 12, 13, 14, 15]}),
    "cells that span rows": (
        SPANS,
        None,
        {"region": REGIONS, "people": [1200, 2200, 3200, 4200, 5200, 6200]},
    ),
    "spans, by example": (
        SPANS,
        {"region": "Region 0", "town": NAMES[0]},
        {"region": REGIONS, "town": NAMES},
    ),
    "a former price that only a screen reader is told of": (
        rows(
            lambda n, link: (
                f"<div class=item>{link}<span class=sr-only>Was</span><span class=a>$5{n}</span>"
                f"<span class=sr-only>Now</span><span class=b>${n + 1}</span></div>"
                + '<div class="item promo"><a href=/news>Join our newsletter</a></div>'
                * (n == 2)
            )
        ),
        None,
        {"price": [1, 2, 3, 4, 5, 6]},
    ),
    "millions": (
        rows(lambda n, link: f"<div class=home>{link}<b class=price>€{n}.5m</b></div>"),
        None,
        {"price": [n * 1_000_000 + 500_000 for n in range(6)]},
    ),
    "a row of totals": (
        "<table><tr><th>Name<th>Sold"
        + rows(lambda n, link: f"<tr><td>{link}<td>{n}")
        + "<tr><td>Total<td>15",
        None,
        {"sold": [0, 1, 2, 3, 4, 5]},
    ),
    "two rows an item": (
        "<table>"
        + rows(
            lambda n, link: (
                f"<tr class=story><td class=rank>{n}.<td class=title>{link}"
                f"<tr><td><td class=sub><span class=score>{n} points</span>"
            )
        ),
        None,
        {"title": NAMES, "score": [0, 1, 2, 3, 4, 5]},
    ),
    "a date in three parts": (
        rows(
            lambda n, link: f"<div class=event><p class=on><b>1{n}</b><i>Mar</i><u>2025</u></p>{link}</div>"
        ),
        None,
        {"date": [f"2025-03-1{n}T00:00:00Z" for n in range(6)]},
    ),
    "links that share an item are not its own": (
        rows(
            lambda n, _: (
                f"<div class=post><b>{NAMES[n]}</b><p class=on>1{n} Nov '23<p class=tools>"
                f'<a href="https://b.example/share?u=https://a.example/{n}">Share with friends</a>'
                f'<a href="/p/{n}">Link</a></div>'
            )
        ),
        None,
        {
            "url": [f"https://a.example/p/{n}" for n in range(6)],
            "date": [f"2023-11-1{n}T00:00:00Z" for n in range(6)],
        },
    ),
    "a table of properties is one record": (
        "<table><tr><th>Title<td colspan=3>Oak stool<tr><th>Priority<td>urgent<th>Status<td>deferred"
        "<tr><th>Blocks<td>none<th>Watchers<td>ann<tr><th>Owner<td>bo<th>Keywords<td>red</table>",
        {"title": "Oak stool", "priority": "urgent", "status": "deferred"},
        {"title": ["Oak stool"], "status": ["deferred"]},
    ),
    "two dates": (
        rows(
            lambda n, link: (
                f"<div class=tender>{link}<p>Closes: <span>2025-04-1{n} (in {n} days)</span>"
                f"<p>Published: <span>2025-01-1{n}</span></div>"
            )
        ),
        None,
        {
            name: [f"2025-{month}-1{n}T00:00:00Z" for n in range(6)]
            for name, month in (("date", "01"), ("closes", "04"))
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_values(author, case):
    markup, examples, wanted = CASES[case]
    _, records = learnt(author, markup, examples)
    assert {name: [record.get(name) for record in records] for name in wanted} == wanted


def test_a_position_among_optional_parts_is_a_warning(author):
    markup = rows(
        lambda n, link: (
            f"<div class=job>{link}<ul>{'<li>Remote' * (n == 4)}<li>Town {n}<li>Team {n}</ul></div>"
        )
    )
    learned, _ = learnt(author, markup, {"title": NAMES[0], "town": "Town 0"})
    assert {name: learned.confidence[name].level for name in ("title", "town")} == {
        "title": "high",
        "town": "low",
    }


def test_json_rows_take_the_names_of_their_columns(author):
    table = {
        "columns": ["id", "name"],
        "rows": list(enumerate(NAMES)),
        "facets": [{"name": "a"}, {"name": "b"}],
    }
    _, records = learnt(author, json.dumps(table), file="p.json")
    assert [(record["id"], record["title"]) for record in records] == list(enumerate(NAMES))


def test_a_list_under_a_heading_may_have_more_parts_on_another_page(author):
    page = "<h1>Cake</h1><div><h3>Ingredients</h3><ul><li>flour<li>eggs</ul>{}<h3>Tools</h3><ul><li>bowl</ul></div>"
    learned, _ = learnt(author, page.format(""), {"ingredients": ["flour", "eggs"]})
    Path("q.html").write_text(page.format("<h4>Icing</h4><ul><li>sugar</ul>"))
    assert author.try_template(learned.template, "q.html").records[0]["ingredients"] == [
        "flour",
        "eggs",
        "sugar",
    ]


def test_a_document_gives_its_text(author):
    canvas = Canvas("report.pdf")
    canvas.setTitle("Harbour report")
    canvas.drawString(70, 700, "The wall needs mending.")
    canvas.save()
    (record,) = author.try_template(author.learn_template("report.pdf").template, "report.pdf").records
    assert (record["title"], record["text"]) == ("Harbour report", "The wall needs mending.")
