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


ROWS = """<main><div class=item><div>one</div><h2><a class=y href=/y title='a, b'>Y</a></h2>
<a class=x href=/x>X</a></div>
<div class=item><div>two</div><h2><a class=x href=/z>Z</a></h2></div></main>"""


def tried(jig, serve, data, page):
    trial = jig.try_template(jig.import_template(data).template, serve({"/": page}).origin)
    assert trial.errors == []
    return [
        {name: value for name, value in r.items() if name[0] != "_"} for r in trial.records
    ], trial.follows


def test_a_crawl4ai_field_matches_only_inside_its_row(jig, serve):
    def link(name, css):
        return {"name": name, "selector": css, "type": "attribute", "attribute": "href"}

    fields = [{"name": "text", "selector": "div", "type": "text"}, link("any", "a.x, a[title='a, b']")]
    fields += [
        link("path", "main div.item > h2 a"),
        {"name": "next", "selector": "div + div", "type": "text"},
    ]
    assert tried(jig, serve, {"baseSelector": "div.item", "fields": fields}, ROWS)[0] == [
        {"text": "one", "any": "/y", "path": "/y", "next": None},
        {"text": "two", "any": "/z", "path": "/z", "next": None},
    ]
    by_xpath = {
        "baseSelector": "//div[@class]",
        "fields": [link("any", ".//a[@class='y'] | .//h2/a[@class='x']")],
    }
    assert tried(jig, serve, by_xpath, ROWS)[0] == [{"any": "/y"}, {"any": "/z"}]


def test_web_scraper_rows_groups_and_a_pager_inside_one_element(jig, serve):
    selectors = [
        selector("list", "Element", "aside, main", "_root", multiple=False),
        selector("pages", "Pagination", "a.next", "list", "pages"),
        selector("row", "Element", "div.item", "pages", multiple=True),
        selector("text", "Text", "div", "row"),
        selector("link", "ElementAttribute", "a.x, a[title='a, b']", "row", extractAttribute="href"),
        selector("all", "Group", "h2 a", "row", extractAttribute="href"),
    ]
    page = ROWS.replace("</main>", "<a class=next href=/2></a></main><main><div class=item></div></main>")
    records, follows = tried(jig, serve, {"selectors": selectors}, page + "<a class=next href=/outside>")
    assert records == [
        {"text": "one", "link": "/y", "all": [{"all": "Y", "all-href": "/y"}]},
        {"text": "two", "link": "/z", "all": [{"all": "Z", "all-href": "/z"}]},
    ]
    assert [url[-2:] for url in follows] == ["/2"]


def test_a_web_scraper_table_has_its_own_header_and_data_rows(jig, serve):
    table = "<table><tr><td>Title<tr><td>Size<td>In  stock<tr class=d><td>{}<td>1<tr><td>Total<td>1</table>"
    keys = {"tableHeaderRowSelector": "tr:nth-of-type(2)", "tableDataRowSelector": "tr.d"}
    keys["columns"] = [{"header": name, "name": name[0]} for name in ("Size", "In  stock", "Missing")]
    for multiple, sizes in ((False, "S"), (True, "SL")):
        sitemap = {"selectors": [selector("sizes", "Table", "table", "_root", multiple=multiple, **keys)]}
        records, _ = tried(jig, serve, sitemap, table.format("S") + table.format("L"))
        assert records == [{"S": size, "I": "1", "M": None} for size in sizes]


def test_crawl4ai_fields_that_would_give_a_wrong_value_are_left_out_and_named(jig, serve):
    def regex(name, group):
        return {"name": name, "selector": "div", "type": "regex", "pattern": "(?i)(O)(n)", "group": group}

    fields = [
        {"name": "text", "selector": "div", "type": "Text ", "transform": None},
        *(regex("whole", 0), regex("first", None), regex("second", 2)),
        {"name": None, "selector": "h2", "type": "text"},
        {"name": "link", "selector": "a", "type": "attribute", "attribute": None},
        {"name": "beside", "selector": "a", "type": "text", "source": "+ div"},
    ]
    schema = {"name": "cafe\u0301", "baseSelector": "div.item", "fields": fields}
    assert tried(jig, serve, schema, ROWS)[0][0] == {"text": "one", "whole": "on", "first": "o"}
    learned = jig.import_template(schema)
    assert learned.template["name"] == "café"
    assert [note.partition(" is left out")[0] for note in learned.notes[:-1]] == [
        *("second", "a field with no name", "link", "beside")
    ]


def test_a_sitemap_selector_with_no_id_or_parent_is_named(jig, serve):
    selectors = [
        selector("sizes", "Table", "table", "_root", columns=[{"header": "Size", "name": None}]),
        selector(None, "Text", "h1", "_root"),
        selector("price", "Text", "i", "renamed", "price"),
    ]
    page = "<h1>Tea</h1><table><tr><th>Size<tr><td>S</table>"
    assert tried(jig, serve, {"selectors": selectors}, page)[0] == [{"Size": "S"}]
    assert jig.import_template({"selectors": selectors}).notes[:2] == [
        "a selector with no id is left out: 'h1'",
        "price and what is under it are left out: it has no parent among the selectors",
    ]
