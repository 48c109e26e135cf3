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
CUT = (
    "<span class=short>Number {0} is made of br</span> "
    '<span class=full style="display:none">Number {0} is made of brass and oak</span> <a class=toggle href=#>more</a>'
)
REGIONS = ["Region 0"] * 3 + ["Region 3"] * 3
# name: (the markup, the examples, some fields' values)
CASES = {
    "cents in an element of their own": (CENTS, None, {"price": [10.99, 11.99, 12.99, 13.99, 14.99, 15.99]}),
    "the same, by example": (CENTS, {"title": NAMES[0], "price": 10.99}, {"title": NAMES}),
    "losses in brackets": (
        "<table><tr><th>Name<th>Profit"
        + rows(lambda n, link: f"<tr><td>{link}<td>{'(1,234.50)' if n % 2 else '7.25'}"),
        None,
        {"profit": [7.25, -1234.5] * 3},
    ),
    "a tooltip that is vaguer than the date": (
        rows(lambda n, link: f'<div class=entry>{link} <i title="{n + 2} weeks ago">2025-03-1{n}</i></div>'),
        None,
        {"date": [f"2025-03-1{n}T00:00:00Z" for n in range(6)]},
    ),
    "two numbers under one header": (
        "<table><tr><th>Name<th>Lines"
        + rows(
            lambda n, link: f"<tr><td>{link}<td><span class=removed>{n}</span>/<span class=added>1{n}</span>"
        ),
        None,
        {"lines": [None] * 6, "removed": list(range(6)), "added": list(range(10, 16))},
    ),
    "a byline, and a date for each size of screen": (
        rows(
            lambda n, link: (
                f"<div class=thread>{link}<span class=sender>by Ann {'ABCDEF'[n]}</span>"
                f"<p class=d-md-none>2025-03-1{n}</p><div class=thread-date>2025-03-1{n}</div></div>"
            )
        ),
        None,
        {"author": [f"Ann {own}" for own in "ABCDEF"], "date": [f"2025-03-1{n}T00:00:00Z" for n in range(6)]},
    ),
    "icons that say what they mean": (
        ICONS.replace('fa-bed"', 'fa-bed" aria-label=bedrooms'),
        None,
        {"bedrooms": [0, 1, None, 3, 4, 5]},
    ),
    "links after a few titles": (
        "<table>"
        + rows(
            lambda n, _: (
                f"<tr><td>Ann {n}<td>{NAMES[n]}{'<span class=refs><a href=/b>main</a></span>' * (n == 3)}"
            )
        ),
        {"who": "Ann 0", "title": NAMES[0]},
        {"title": NAMES},
    ),
    "blocks that follow a heading block": (
        rows(
            lambda n, link: (
                f"<div class=header>{link}</div><div class=about><a class=author href=/u>Ann {n}</a> "
                f"<span class=date>2025-03-1{n}</span></div><div class=message>Change {n}</div>"
            )
        ),
        None,
        {"title": NAMES, "author": [f"Ann {n}" for n in range(6)]},
    ),
    "an age before the exact date": (
        rows(
            lambda n, link: (
                f"<div class=entry>{link}<p class=age>{n + 2} weeks ago<p class=stamp>2025-03-1{n}</div>"
            )
        ),
        None,
        {"date": [f"2025-03-1{n}T00:00:00Z" for n in range(6)]},
    ),
    "a long text that is shown cut short": (
        "<table><tr><th>Name<th>Note"
        + rows(lambda n, link: f"<tr><td>{link}<td>" + (CUT.format(n) if n % 2 else f"Note {n}")),
        None,
        {"note": [f"Number {n} is made of brass and oak" if n % 2 else f"Note {n}" for n in range(6)]},
    ),
    "the author's picture before the item's": (
        rows(
            lambda n, link: (
                f"<article><p class=author><img src=/u{n}.png></p><h2>{link}</h2><img src=/{n}.png></article>"
            )
        ),
        None,
        {"image": [f"https://a.example/{n}.png" for n in range(6)]},
    ),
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
    "a legend over the table": (
        "<table class=report><tr><td>Key:<td>Active<td>Review<td>Fixed<td>Closed</table>"
        "<table class=report><thead><tr><th>#<th>Kind<th>State<th>Title<tbody>"
        + "".join(
            f"<tr><td><a href=/t/{n}>5d60{n}a0d</a><td>bug<td>s{n}<td>{name}" for n, name in enumerate(NAMES)
        )
        + "</table>",
        None,
        {"title": NAMES, "state": [f"s{n}" for n in range(6)]},
    ),
    "a row with the date above each item": (
        "<table>"
        + rows(
            lambda n, link: (
                f"<tr class=day><td>2025-04-1{n}<td><td><tr><td class=at>9:0{n}<td><td class=what>{link}"
            )
        )
        + "</table>",
        None,
        {"title": NAMES, "date": [f"2025-04-1{n}T00:00:00Z" for n in range(6)]},
    ),
    "a hash is no title, and links may have bare labels": (
        "".join(
            f"<div class=change><span class=note>{name}</span> <span class=more>id: <a href=/c/{n}>afab4bd{n}</a>"
            f" user: <a href=/log?u={n}>u{n}</a></span></div>"
            for n, name in enumerate(NAMES)
        ),
        None,
        {"title": NAMES, "user": [f"u{n}" for n in range(6)]},
    ),
    "a byline in a small heading": (
        rows(
            lambda n, link: (
                f"<h2>{link}</h2><h6 class=post-meta>Posted by: <a href=/u/{n}>u{n}</a>"
                f"{f' in <a href=/category/{n}>c{n}</a>' * (n != 2)} {n + 2} years ago</h6>"
                f"<ul class=tags><li><a href=/t/a>a</a>, <li><a href=/t/{n}>t{n}</a></ul>"
            )
        ),
        None,
        {
            "title": NAMES,
            "author": [f"u{n}" for n in range(6)],
            "category": ["c0", "c1", None, "c3", "c4", "c5"],
            "tags": [["a", f"t{n}"] for n in range(6)],
        },
    ),
    "one thing's properties, in a page's like sections": (
        "<div><div><p><a href=/>Home</a></div><div><p><a href=/in>Sign in</a></div><div id=main><p>"
        + "".join(
            f"<div class=attribute><div class=label>{label}:</div><div class=value>{value}</div></div>"
            for label, value in (
                ("Status", "New"),
                ("Priority", "Urgent"),
                ("Assignee", "Ann"),
                ("Part", "Lid"),
            )
        )
        + "</div></div>",
        None,
        {"status": ["New"], "priority": ["Urgent"]},
    ),
    "a form's help texts, and a list in a narrow column": (
        "<div class=row><div class=col-md-9><dl><dt>Colour<dd>red</dl>"
        "<form><div><label>Email:</label><input name=e><span class=help>required</span></div></form></div>"
        f"<div class=col-md-3><ul>{rows(lambda n, link: f'<li>{link}')}</ul></div></div>",
        None,
        {"colour": ["red"], "email": [None]},
    ),
    "an arrow beside the title": (
        "<table><tr><th>Title<th>Slug"
        + rows(lambda n, link: f"<tr><td>{link} <a class=children href=/p/{n}/dir>›</a><td>s{n}")
        + "</table>",
        None,
        {"title": NAMES},
    ),
    "a grid whose first row names its columns": (
        "<div><div class='row meta'><div>Topic</div><div>Posts</div><div>Views</div></div>"
        + rows(
            lambda n, link: (
                f"<div class='row topic'><div class=info>{link}</div>"
                f"<div class=stats>{n}</div><div class=stats>9{n}</div></div>"
            )
        )
        + "</div>",
        None,
        {"title": NAMES, "posts": list(range(6)), "views": list(range(90, 96))},
    ),
    "a poster's name, rank and joining date": (
        "".join(
            f"<div class=post><div class=author><div class=name><h4><a href=/user/{n}>u{n}</a></h4></div>"
            f"<div class=rank><h5>Rank {n % 2}</h5></div><div class=since>Joined: <time>2020-01-1{n}</time></div></div>"
            f"<div class=box><a href=/post/{n}><time>2025-04-1{n}</time></a><p class=body>{name}</div></div>"
            for n, name in enumerate(NAMES)
        ),
        None,
        {"author": [f"u{n}" for n in range(6)], "date": [f"2025-04-1{n}T00:00:00Z" for n in range(6)]},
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


def test_a_body_is_not_taken_from_the_pages_summary(author):
    page = (
        '<meta name=description content="{0}"><h1>Lamp</h1><div><div><p>{1}</p></div><p>Sold here</p></div>'
    )
    learned, _ = learnt(
        author, page.format("A lamp of brass.", "A lamp of brass."), {"body": "A lamp of brass."}
    )
    Path("q.html").write_text(page.format("A rug of...", "A rug of wool."))
    assert author.try_template(learned.template, "q.html").records[0]["body"] == "A rug of wool."


def test_a_pages_own_heading_and_all_its_tags(author):
    page = (
        "<title>Bug 7: Oak stool - Things</title><div id=header><h1>Things</h1></div><h2>Bug 7</h2>"
        "<div class=subject><h3>Oak stool</h3></div><ul class=tags><li>Tags:<li><a href=/t/a>old</a>, "
        "<li><a href=/t/b>red</a></ul>"
    )
    _, (record,) = learnt(author, page, file="q.html")
    assert (record["title"], record["tags"]) == ("Oak stool", ["old", "red"])


def test_a_label_with_an_empty_value_is_not_the_next_values_label(author):
    pair = "<div class=attribute><div class=label>{}:</div><div class=value>{}</div></div>".format
    page = f"<h1>Bug</h1>{pair('Due', '{}')}{pair('Share done', '<b></b><p>{}</p>')}{pair('Part', 'Lid')}"
    learned, _ = learnt(author, page.format("", 30), file="p.htm")
    Path("q.html").write_text(page.format("soon", 70))
    assert author.try_template(learned.template, "q.html").records[0]["share_done"] == 70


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
