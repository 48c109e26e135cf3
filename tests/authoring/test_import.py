import json
from pathlib import Path

from support.crawling import webjig


def imported(jig, data, *flags):
    Path("theirs.json").write_text(json.dumps(data))
    done = webjig("template", "import", "theirs.json", *flags)
    jig.templates.add(done.stdout)
    jig.crawl()
    records = (
        {name: value for name, value in record.items() if name[0] != "_" or "led" in name}
        for record in jig.records.iterate()
    )
    return sorted(records, key=str), done.stderr


def selector(name, kind, css, *parents, **keys):
    return {"id": name, "type": f"Selector{kind}", "selector": css, "parentSelectors": list(parents), **keys}


def test_a_web_scraper_sitemap(jig, serve):
    def listing(n):
        card = f'<div class=c><a href="/p/{n}">Tea {n}</a><i>${n}.50 each</i></div>'
        return card + '<a class=next href="/cat?page=2">next</a>'

    product = (
        "<img src=/i.png><ul><li>a<li>b</ul><table><tr><th>Size<th>Stock<tr><td>S<td>1<tr><td>L<td>2</table>"
    )
    site = serve(
        {
            "/": '<a class=cat href="/cat">Teas</a>',
            "/cat": listing(1),
            "/cat?page=2": listing(2),
            "*": product,
        }
    )
    selectors = [
        selector("category", "Link", "a.cat", "_root", multiple=True),
        selector("pages", "Pagination", "a.next", "category", "pages", paginationType="auto"),
        selector("card", "Element", "div.c", "pages", multiple=True),
        selector("price", "Text", "i", "card", multiple=False, regex=r"[0-9]+(\.[0-9]+)"),
        selector("product", "Link", "a", "card", multiple=False),
        selector("image", "Image", "img", "product", multiple=False),
        selector("tags", "Group", "li", "product"),
        selector(
            "sizes",
            "Table",
            "table",
            "product",
            multiple=True,
            columns=[{"header": "Size", "name": "size", "extract": True}],
        ),
        selector("odd", "Text", "li:eq(1)", "product"),
        selector("map", "SitemapXmlLink", "", "_root"),
    ]
    records, said = imported(jig, {"_id": "teas", "startUrl": [site.origin], "selectors": selectors})
    common = {
        "category": "Teas",
        "category-href": f"{site.origin}/cat",
        "image-src": f"{site.origin}/i.png",
        "tags": ["a", "b"],
    }
    assert records == [
        common
        | {"price": f"{n}.50", "product": f"Tea {n}", "product-href": f"{site.origin}/p/{n}", "size": size}
        for n in (1, 2)
        for size in "LS"
    ]
    assert "odd and what is under it are left out" in said
    assert "SelectorSitemapXmlLink has no equivalent" in said


def test_crawl4ai_schemas(jig, serve):
    site = serve(
        {
            "/": "".join(
                f"<div class=p data-id={n}><h2>Tea {n}</h2><p>No. {n}7</p><ul><li><b>x{n}</b></ul></div>"
                for n in (1, 2)
            )
        }
    )
    fields = [
        {"name": "title", "selector": "h2", "type": "text", "transform": "uppercase"},
        {"name": "number", "selector": "p", "type": "regex", "pattern": r"No\. (\d+)"},
        {
            "name": "parts",
            "selector": "li",
            "type": "list",
            "fields": [{"name": "b", "selector": "b", "type": "text"}],
        },
        {"name": "none", "selector": "u", "type": "text", "default": "-"},
        {"name": "sum", "type": "computed", "expression": "1 + 1"},
    ]
    schema = {
        "name": "Tea list",
        "baseSelector": "div.p",
        "baseFields": [{"name": "n", "type": "attribute", "attribute": "data-id"}],
    }
    records, said = imported(jig, schema | {"fields": fields}, "--url", site.origin)
    assert records[1] == {"n": "2", "title": "TEA 2", "number": "27", "parts": [{"b": "x2"}], "none": "-"}
    assert "sum is left out: the type computed has no equivalent" in said
    by_xpath = {"baseSelector": "//div", "fields": [{"name": "title", "selector": "//h2", "type": "text"}]}
    trial = jig.try_template(jig.import_template(by_xpath).template, site.origin)
    assert [record["title"] for record in trial.records] == ["Tea 1", "Tea 2"]


def test_another_file_is_refused():
    for text, cause in (
        ('{"name": "x"}', "neither a Web Scraper sitemap"),
        ('{"selectors": [{"id": "a"}]}', "lacks 'type'"),
    ):
        Path("theirs.json").write_text(text)
        assert cause in webjig("template", "import", "theirs.json", status=2).stderr
