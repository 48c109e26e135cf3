"""What `scrape --details` adds from each item's own page."""

import pytest

from support.crawling import links

NAMES = ["Copper kettle", "Oak stool", "Linen apron", "Tea towel"]


def story(n):
    return f"The {NAMES[n]} was made by hand in a small workshop, and it has been in daily use for {n + 2} years."


def scraped(author, serve, page, start="/", address="/p/{}"):
    cards = "".join(
        f'<div class=card><h3><a href="{address.format(n)}">{name}</a></h3><p class=maker>Maker {n}</div>'
        for n, name in enumerate(NAMES)
    )
    pages = {start: cards} | {address.format(n): page(n) for n in range(len(NAMES))}
    site = serve({path.partition("?")[0]: lambda request: pages[request.path] for path in pages})
    records = author.scrape(site.origin + start, details=True).records
    return sorted(records, key=lambda record: record["url"])


@pytest.mark.parametrize(
    ("start", "address"),
    [("/wiki.php?id=start", "/wiki.php?id=p{}"), ("/?r=x;a=log", "/?r=x;a=show;h={}"), ("/", "/?p={}")],
)
def test_one_script_shows_the_list_and_its_items(author, serve, start, address):
    records = scraped(author, serve, lambda n: f"<dl><dt>Origin<dd>Hill {n}</dl>", start, address)
    assert [(own["title"], own["origin"]) for own in records] == [
        (name, f"Hill {n}") for n, name in enumerate(NAMES)
    ]


def test_all_the_tags_once_though_the_first_page_has_none(author, serve):
    tags = [[], ["old", "red"], ["new"], ["big", "red"]]

    def page(n):
        declared = "".join(f'<meta property="article:tag" content="{tag}">' for tag in tags[n])
        shown = "".join(f'<a href="/t/{tag}">{tag}</a> ' for tag in tags[n])
        return f"{declared}<h1>{NAMES[n]}</h1><p>{story(n)}</p><nav itemprop=keywords>{shown}</nav>"

    records = scraped(author, serve, page)
    assert [own["tags"] for own in records] == tags
    assert not {"tag", "keywords"} & records[1].keys()


def test_menus_remarks_and_repeats_are_no_fields(author, serve):
    def page(n):
        return (
            f"<div class=page-id><span>{'ab'[n % 2]}c:item_{n}</span></div>"
            "<table><tr><th>Lines:<td><select><option>3<option>5</select></table>"
            f"<table><tr><th>Code:<td><a href=/c/{n}>C{n}</a> (<a href=/d/{n}>patch</a>)</table>"
            f"<div class=subject>{NAMES[n]}</div><div class=story><p>{story(n)}</p></div>"
            f"<div class=info><bdi>file{n}.txt</bdi></div>{links('/')}"
        )

    record = scraped(author, serve, page)[1]
    assert (record["code"], list(record.values()).count(story(1))) == ("C1", 1)
    assert record.get("text") != "file1.txt"
    assert not {"lines", "code_2", "subject", "ac", "bc"} & record.keys()


def test_a_sidebars_tags_are_not_the_posts(author, serve):
    def page(n):
        return (
            f"<article itemscope itemprop=blogPost><h1>{NAMES[n]}</h1><p>{story(n)}</p>"
            f"<footer itemprop=keywords><a href=/t/{n}>tag {n}</a></footer></article>"
            "<aside itemprop=keywords><a href=/t/a>all</a> <a href=/t/b>others</a></aside>"
        )

    assert [own["tags"] for own in scraped(author, serve, page)] == [[f"tag {n}"] for n in range(4)]


def test_a_text_too_short_for_an_article_is_read_from_the_same_place(author, serve):
    def page(n):
        body = (
            f"<p>{story(n)} {story(n)}<p>{story(n)}<p>See <a href=/>all_the_others</a>." if n else "<p>Lost."
        )
        return f"<main><h1>{NAMES[n]}</h1><div class=level1>{body}</div></main>"

    records = scraped(author, serve, page)
    assert records[0]["text"] == "Lost."
    assert all(story(n) in records[n]["text"] for n in (1, 2, 3))


def test_no_field_that_is_empty_on_every_page(author, serve):
    def page(n):
        return f"<meta property=og:type content=article><article><h1>{NAMES[n]}</h1>{f'<p>{story(n)}' * 6}"

    assert {name for name in scraped(author, serve, page)[0] if name[0] != "_"} == {
        "title",
        "url",
        "maker",
        "text",
    }


def test_a_date_that_only_its_words_name(author, serve):
    records = scraped(
        author, serve, lambda n: f"<h1>{NAMES[n]}</h1><p class=small>Published July 2{n}, 2024<p>{story(n)}"
    )
    assert [own["date"][:10] for own in records] == [f"2024-07-2{n}" for n in range(4)]


def test_the_whole_description_and_no_picture_that_every_page_has(author, serve):
    def page(n):
        return (
            f'<meta property=og:description content="{story(n)[:50]} ..."><meta property=og:image content=/none.png>'
            f"<meta property=og:type content=product><meta property=product:price:amount content={n + 1}.50>"
            f"<h1>{NAMES[n]}</h1><div class=about><p>{story(n)}{'<p>It is red.' * (n % 2)}</div>"
        )

    records = scraped(author, serve, page)
    assert [own["description"] for own in records] == [story(n) + " It is red." * (n % 2) for n in range(4)]
    assert "image" not in records[0]
