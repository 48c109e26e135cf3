"""Clicks that the studio's journeys don't make."""

from webjig.authoring.learn.fields.trial_page import TrialPage
from webjig.authoring.preview.picking import Picker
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
