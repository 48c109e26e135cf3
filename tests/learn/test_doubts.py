"""What learning warns of, where it can't know the right answer."""

import pytest

NAMES = ["Copper kettle", "Oak stool", "Linen apron", "Tea towel", "Clay pot", "Iron pan", "Wool rug"]


@pytest.fixture
def learn(author, tmp_path):
    def from_file(html, url="https://a.example/list", **examples):
        (tmp_path / "page.html").write_text(html)
        return author.learn_template(tmp_path / "page.html", examples=examples, url=url)

    return from_file


@pytest.mark.parametrize(("remark", "level"), [("", "high"), ("<br><em>Sold out in May.</em>", "low")])
def test_a_remark_under_a_few_values(learn, remark, level):
    rows = (f"<tr><td>K{n}7<td>{name}{remark * (n == 4)}" for n, name in enumerate(NAMES))
    learned = learn(f"<table>{''.join(rows)}</table>", code="K07", name=NAMES[0])
    assert (learned.confidence["code"].level, learned.confidence["name"].level) == ("high", level)


def test_a_regex_that_does_not_fit_every_item(learn):
    texts = [*(f"Item K{n}7: {name}" for n, name in enumerate(NAMES)), "Gift card"]
    learned = learn(
        f"<ul>{''.join(f'<li class=good>{text}' for text in texts)}</ul>", code="K07", name=NAMES[0]
    )
    assert learned.confidence["code"].level == "low"
    assert "Gift card" in learned.confidence["code"].reason
    assert learned.confidence.keys() == {"code", "name"}  # and not the key that is made of them


@pytest.mark.parametrize(
    ("link", "is_noted"),
    [
        ("/food/plum-and-pear-tart.html", True),
        ("/food/cakes/plum-and-pear-tart.html", False),
        ("/food/cakes/", False),
    ],
)
def test_a_like_address_in_fewer_folders(learn, link, is_noted):
    url = "https://a.example/food/soups/leek-and-pea-soup.html"
    learned = learn(f'<h1>Soup</h1><a href="{link}">More</a>', url, title="Soup")
    assert any("leaves out" in note for note in learned.notes) == is_noted
