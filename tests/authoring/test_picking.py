"""Clicks that the studio's journeys don't make."""

import asyncio
import json

import pytest

from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.preview.picking import Picker
from webjig.authoring.trial.offline import run_offline
from webjig.language.runtime.recording import Recording
from webjig.language.template.compile import compile_template
from webjig.page.page import Page

FACTS = "<table><tr><th>Year<td>1994<tr><th>Land<td>Peru</table>"
FILM = f'<h1>Film</h1><p class=cast><a href="/a">Ann</a> <a href="/b">Bo</a> <a href="/c">Cy</a></p>{FACTS}'


def after_clicks(jig, tmp_path, html, *selectors, carried=()):
    (file := tmp_path / "page.html").write_text(html)
    trial, body = (
        TrialPage(Page("http://a.example/list", html.encode())),
        {"name": "t", "url_pattern": ".", "script": []},
    )
    for css in selectors:
        body = Picker(body, trial, [], carried).pick(trial.page.tree.select_one(css), "auto").template
    return [
        {k: v for k, v in record.items() if k[0] != "_"} for record in jig.try_template(body, file).records
    ]


def test_on_an_items_own_page_like_values_are_a_list_and_carried_names_are_taken(jig, tmp_path):
    records = after_clicks(jig, tmp_path, FILM, "a", "a + a", carried=["title"])
    assert records == [{"cast": ["Ann", "Bo", "Cy"]}]


def test_two_rows_of_facts_are_two_fields(jig, tmp_path):
    assert after_clicks(jig, tmp_path, FILM, "td", "tr + tr td") == [{"year": "1994", "land": "Peru"}]


def test_like_values_within_an_item_are_a_list(jig, tmp_path):
    html = "".join(
        f"<div class=quote><h3>Q{n}</h3><a class=tag>x{n}</a><a class=tag>y{n}</a></div>" for n in range(3)
    )
    records = after_clicks(jig, tmp_path, html, "h3", "div + div h3", ".tag", ".tag + .tag")
    assert records == [{"title": f"Q{n}", "tag": [f"x{n}", f"y{n}"]} for n in range(3)]


def test_a_clicked_list_has_a_key_and_its_prices_are_the_current_ones():
    prices = ("<b>$1.00</b>", "<del><b>$9.00</b></del> <b>$2.00</b>", "<b>$3.00</b>")
    html = "".join(f"<div class=card><h3>Tea {n}</h3><p>{price}</p></div>" for n, price in enumerate(prices))
    trial, body = TrialPage(Page("http://a.example/list", html.encode())), {"name": "t", "script": []}
    for css in ("h3", "div + div h3", "b"):
        body = Picker(body, trial, [], ()).pick(trial.page.tree.select_one(css), "auto").template
    price = body["script"][0]["steps"][0]["fields"]["price"]
    assert [trial.at(card).read(price) for card in trial.page.tree.select(".card")] == [1, 2, 3]
    assert body["key"] == ["title"]


def picked_on(html, *clicks, url="http://a.example/list", **keys):
    """Each click is a selector, or one with its intent. Gives the last result."""
    trial, body = TrialPage(Page(url, html.encode())), {"name": "t", "url_pattern": ".", "script": [], **keys}
    for css, intent in ((click, "auto") if isinstance(click, str) else click for click in clicks):
        picked = Picker(body, trial, [], ()).pick(css and trial.page.tree.select_one(css), intent)
        body = picked.template
    return picked


def output_of(body, html, url="http://a.example/list"):
    return asyncio.run(run_offline(compile_template(body), Recording([Page(url, html.encode())]), {}))


def records_of(body, html):
    return [json.loads(record.fields) for record in output_of(body, html).records]


CARDS = "".join(f"<div class=card><h3>Tea {n}</h3><p>Leaf</p></div>" for n in "abc")


@pytest.mark.parametrize(
    ("row", "value"),
    [
        ("<div class=r><span>{}</span><span>{}</span></div>", "span + span"),
        ("<li><div><i>{}</i></div><div><p><em>{}</em></p></div></li>", "em"),
        ("<li>{}: {}</li>", "li"),
        ("<li><b>{}:</b> {}</li>", "li"),
        ("<div class=k>{}</div><div class=v>{}</div>", ".v"),
        ("<dt>{}</dt><dd>{}</dd>", "dd"),
        ("<tr><td>{}</td><td><span>{}</span></td></tr>", "span"),
    ],
)
def test_each_row_of_a_specification_is_a_field_that_goes_by_its_label(row, value):
    def page(*facts):
        rows, tag = "".join(row.format(*fact) for fact in facts), "table" if "<tr>" in row else "section"
        return f"<h1>Jug</h1><{tag}>{rows}</{tag}>"

    html = page(("Weight", "2 kg"), ("USB 3 ports", "none"), ("Colour", "red"))
    trial, body = (
        TrialPage(Page("http://a.example/1", html.encode())),
        {"name": "t", "url_pattern": ".", "script": []},
    )
    for element in trial.page.tree.select(value)[:2]:
        body = Picker(body, trial, [], ()).pick(element, "auto").template
    reordered = page(("Colour", "blue"), ("USB 3 ports", "two"), ("Weight", "5 kg"))
    assert records_of(body, reordered) == [{"weight": "5 kg", "usb_3_ports": "two"}]


def test_names_with_their_prices_are_a_list_and_no_specification():
    html = "".join(
        f"<div class=r><span>{name}</span><i>${n}.00</i></div>"
        for n, name in enumerate(("Ale", "Gin", "Rum"), 1)
    )
    assert records_of(picked_on(html, "i", "div + div i").template, html) == [{"price": n} for n in (1, 2, 3)]


def test_the_first_entry_of_a_table_of_contents_is_a_value_although_next_leads_there_too():
    entries = "".join(f"<li><a href=c{n}.html>Chapter {name}</a></li>" for n, name in enumerate("ABC"))
    html = f"<header><a rel=next href=c0.html>Next</a></header><ul>{entries}</ul>"
    body = picked_on(html, "li a", "li + li a").template
    assert [step["do"] for step in body["script"]] == ["loop"]
    assert picked_on(html, "header a").template["script"][-1]["do"] == "follow"


@pytest.mark.parametrize("clicked", ["#now", "#two", "#far", "#gap"])
@pytest.mark.parametrize("address", ["/list?page={}", "/list/{}"])
def test_any_part_of_a_pager_means_the_next_page(clicked, address):
    two, far = address.format(2), address.format(9)
    html = f"{CARDS}<p class=pages><b id=now>1</b><a id=two href={two}>2</a><i id=gap>…</i><a id=far href={far}>9</a>"
    body = picked_on(html, "h3", "div + div h3", clicked).template
    assert records_of(body, html)[0] == {"title": "Tea a"}
    assert output_of(body, html).links[0].request.url == f"http://a.example{two}"


def test_sizes_are_no_pager():
    html = "<h1>Shoe</h1><p>" + "".join(f"<a href=?size={n}>{n}</a>" for n in (38, 39, 40))
    assert picked_on(html, "a").field


@pytest.mark.parametrize(
    "card",
    [
        "<a href=/b/{brand}>{brand} and Sons Limited</a><a href=/p/{n}>Tea {n}</a>",
        "<a class=maker href=/m{n}>{brand}</a><a href=/p/{n}><img src={n}.png></a>",
        "<h3><a href=/brands/b{n}>{brand}</a> <a href=/p/{n}>Tea</a></h3>",
    ],
)
def test_an_items_own_page_is_not_its_brands(card):
    html = "".join(f"<div class=card>{card.format(n=n, brand=brand)}</div>" for n, brand in enumerate("XYX"))
    picked = picked_on(
        html + "<div class=card><a>Z</a><a>Sold</a></div>" * ("h3" not in card),
        "a",
        "div + div a",
        (None, "details"),
    )
    output = output_of(picked.template, html + "<div class=card><a>Z</a></div>")
    assert [link.request.url for link in output.links] == [f"http://a.example/p/{n}" for n in range(3)]
    assert len(output.records) == 1  # an item with no link is not lost


def test_another_list_takes_the_place_of_the_first():
    html = (
        CARDS
        + "<ol>"
        + "".join(f"<li><h4>Post {n}</h4><time>2024-01-0{n}</time></li>" for n in (1, 2))
        + "</ol>"
    )
    for clicks in (("h4", "li + li h4"), (("h4", "items"),)):
        body = picked_on(html, "h3", "div + div h3", *clicks).template
        assert [next(iter(record.values())) for record in records_of(body, html)] == ["Post 1", "Post 2"]


def test_a_button_that_turns_the_pages_is_clicked_in_a_browser():
    body = picked_on(f"{CARDS}<button id=on>Next</button>", "h3", "div + div h3", "button", "p").template
    *_, loop, turning = body["script"][-1]["steps"]
    click = turning["steps"][0]
    assert (body["fetch"], click["css"], len(loop["steps"][0]["fields"])) == ("browser", "#on", 2)


def test_an_overlay_with_nothing_behind_it_is_clicked_in_a_browser():
    body = picked_on("<div id=consent><p>Cookies?</p><button>I agree</button></div>", "button").template
    assert (body["fetch"], body["script"][0]["do"]) == ("browser", "click")
